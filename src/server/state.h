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
  std::string name;  ///< Random, and kept with the store: tells this server's pilots and reservations from another's.
  /// What pilots, or the engine that it was handed to, have to do with a job's wait.
  std::function<std::string(JobId)> explain_engines;
  Scheduler scheduler{store.next_id()};
  bool touched = false;  ///< Since the round that is under way made its decisions.

  /// Asks for a round. A burst of events shares one, and so one commit.
  void touch() {
    touched = true;
    due->set(at_once);
  }
};

}  // namespace allot
