#pragma once

#include <set>

#include "server/jobs/jobs.h"

namespace allot {

/// Removes the jobs that ended longer ago than the setting `keep`, with their logs. A job stays while one that stays
/// runs after it. So each round first marks those, and then sweeps, in short steps between which the server goes on.
class JobPruner {
 public:
  /// `pruned` is called after each round that has removed any.
  JobPruner(ServerState& state, Jobs& jobs, std::function<void()> pruned);

 private:
  struct Round {
    Time ended_before;
    std::optional<JobId> marked_to = JobId{};  ///< Nothing once all are looked at.
    std::optional<JobId> swept_to = JobId{std::numeric_limits<std::int64_t>::max()};
    std::set<JobId> needed;
    std::vector<JobId> to_follow;  ///< Jobs that stay, and whose prerequisites are yet to be marked.
    bool has_removed = false;

    void mark(JobId id) {
      if (needed.insert(id).second) to_follow.push_back(id);
    }
  };

  [[nodiscard]] Round begin_round(Time ended_before) const;
  void work(Duration keep);
  /// Says whether the round goes on.
  bool step(Round& round);
  void follow(Round& round) const;
  void sweep(Round& round);
  void remove_remains(JobId id);

  ServerState& state_;
  Jobs& jobs_;
  std::function<void()> pruned_;
  std::optional<Round> round_;
  std::unique_ptr<Alarm> next_;
};

}  // namespace allot
