#pragma once

#include "model/task.h"
#include "store/sqlite/database.h"

namespace allot {

/// Finds and removes old jobs, in steps that are each short, whatever the size of the store or of a job.
///
/// A job is *old* if it ended before a given time, and has no `notify` command due.
class PruneStore {
 public:
  explicit PruneStore(Database& database) : database_(database) {}

  /// Looks at the next jobs after `cursor`, and moves that on, or clears it at the end. Returns those that are not old,
  /// and run after others.
  [[nodiscard]] std::vector<JobId> followers_that_stay(Time ended_before, std::optional<JobId>& cursor) const;
  /// Looks at the jobs before `cursor`, the newest first, and moves that back, or clears it at the start.
  [[nodiscard]] std::vector<JobId> old_jobs(Time ended_before, std::optional<JobId>& cursor) const;
  /// Those of which an engine still holds something.
  [[nodiscard]] std::vector<JobId> handed_over() const;

  /// The job is gone at once. What belongs to it is left as its *remains*, which outlast a restart.
  void remove(JobId job);
  [[nodiscard]] std::optional<JobId> job_with_remains() const;
  [[nodiscard]] std::optional<AttemptId> first_attempt(JobId job) const;
  /// Says whether any are left. Its attempts have to go first.
  bool remove_some_remains(JobId job);
  /// Reservations without an attempt, and old pilots. Says whether it found any.
  bool remove_some_leftovers(Time ended_before);

 private:
  Database& database_;
};

}  // namespace allot
