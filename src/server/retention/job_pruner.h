#pragma once

#include "server/state/server_state.h"

namespace allot {

/// Removes the jobs that ended longer ago than the setting `keep`, with their logs.
class JobPruner {
 public:
  /// `pruned` is called after each round that has removed any.
  JobPruner(ServerState& state, std::function<void()> pruned);

 private:
  void prune_some(Duration keep);
  /// With their logs. Takes their number from `left`.
  void remove_attempts(JobId id, size_t& left);

  ServerState& state_;
  std::function<void()> pruned_;
  std::optional<JobId> begun_;  // A job with more attempts than one batch takes.
  bool has_removed_ = false;
  std::unique_ptr<Alarm> next_;
};

}  // namespace allot
