#pragma once

#include "server/state.h"

namespace allot {

/// Removes the jobs that ended longer ago than the setting `keep`, with their logs.
class Pruning {
 public:
  explicit Pruning(ServerState& state);

 private:
  void prune_some(Duration keep);

  ServerState& state_;
  std::unique_ptr<Alarm> next_;
};

}  // namespace allot
