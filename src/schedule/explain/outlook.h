#pragma once

#include "schedule/explain/projection.h"

namespace allot {

/// What a job with a waiting task can look forward to.
struct Prospect {
  /// From 1, in the order in which jobs are tried. Those that wait for something other than room come last.
  size_t position = 0;
  std::optional<Expectation> start;  ///< Of its next task.
};

/// Each waiting job's prospect, as it stood at one moment. Making it takes time in proportion to the queue.
class Outlook {
 public:
  /// While the scheduler `is_paused`, no start is expected. It has the runs that start within the `horizon`.
  Outlook(const QueueState& state, bool is_paused, Time now, Duration horizon = {});

  [[nodiscard]] std::optional<Prospect> prospect_of(JobId job) const;
  [[nodiscard]] const std::vector<PlannedRun>& runs() const { return projected_.runs; }

  void note_change() { is_outdated_ = true; }
  /// It lasts a second, since guesses change with time. That of a long queue does so whatever happens, or a busy server
  /// would make it anew for every question.
  [[nodiscard]] bool is_fresh(Time now) const;
  /// Whether to make it anew for a job that has joined the queue since. Doing so for each of a stream of them would
  /// take quadratic time, so a long queue first rests for several times as long as it takes.
  [[nodiscard]] bool has_rested(Time now) const;

 private:
  Time made_at_;
  bool is_outdated_ = false;
  std::vector<std::pair<JobId, size_t>> positions_;  // By id.
  Projected projected_;
};

}  // namespace allot
