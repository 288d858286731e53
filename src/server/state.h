#pragma once

#include "os/clock.h"
#include "protocol/settings.h"
#include "schedule/scheduler.h"
#include "store/logs.h"
#include "store/store.h"

namespace allot {

/// What the parts of a server share.
struct ServerState {
  Clock& clock;
  Store& store;
  Logs& logs;
  Settings settings;
  std::unique_ptr<Alarm> due;  ///< For the next round of deciding, storing and telling.
  Scheduler scheduler{store.next_id()};

  /// Asks for a round. A burst of events shares one, and so one commit.
  void touch() const { due->set(at_once); }
};

}  // namespace allot
