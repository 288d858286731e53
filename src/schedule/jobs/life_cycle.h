#pragma once

#include <initializer_list>
#include <map>
#include <memory>

#include "records/attempt.h"
#include "records/progress.h"
#include "records/task_table.h"

namespace allot {

/// A task that has been lost so often is taken to bring down its own supervisor or node, and fails.
constexpr int most_losses = 5;

/// The state machine of one job's tasks, from queued to ended: retries, restarts with exponential backoff, gangs that
/// fail together, and scaling. It knows nothing of nodes.
class LifeCycle {
 public:
  LifeCycle(std::shared_ptr<const Job> job, Time now);
  /// As it was stored.
  LifeCycle(std::shared_ptr<const Job> job, Progress progress, TaskTable tasks);

  [[nodiscard]] const Job& job() const { return *job_; }
  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] const TaskTable& tasks() const { return tasks_; }
  std::vector<TaskTable::Span> take_changes() { return tasks_.take_changes(); }

  /// `prefetched` of the assigned tasks have yet to start.
  [[nodiscard]] TaskCounts counts(std::int64_t prefetched = 0) const;
  [[nodiscard]] State state() const;
  /// When `wake` next has something to do.
  [[nodiscard]] Time next_wake() const;
  [[nodiscard]] Time queue_deadline() const;
  /// The earliest that it may start, by its `begin`.
  [[nodiscard]] Time begins_at() const;

  void become_eligible(Time now);
  /// Assigns a queued task, by default the first that is ready, or all ranks of a gang.
  std::vector<Attempt> begin(size_t ranks, std::optional<TaskIndex> task = {});
  void end(const Attempt& attempt, const Outcome& outcome, Time now);
  /// In place of `end`: the task goes again with more device memory, and uses no retry.
  void escalate(const Attempt& attempt, const Escalation& escalation);
  /// Gives back the retries that a task used through no fault of its own.
  void forgive(TaskIndex task, int failures);
  /// Whether the tasks of a gang, or of a job that has none, have settled the fate of the rest; else `running`.
  [[nodiscard]] State verdict(const Option& option, Range gang) const;
  /// How many more tasks of an array are sure to be due before its verdict, however those under way end.
  [[nodiscard]] std::int64_t spare_starts() const;
  /// Once every rank has ended, decides whether they all go again.
  void end_gang(const Option& option, const Attempt& last, const Outcome& outcome, Time now);
  /// Cancels the tasks that are not assigned, once there is a verdict.
  void conclude() { move(every_task, {Phase::queued, Phase::resting}, Phase::cancelled); }

  void wake(Time now);
  /// Ends the pause of a task or gang early.
  void wake(Range tasks) { move(tasks, {Phase::resting}, Phase::queued); }
  void expire();
  /// Cancels the tasks that are not assigned; those that are end through `end`.
  void cancel(Range tasks);
  /// Queues again what failed or was cancelled, to run as `job` says.
  void retry(Range tasks, std::shared_ptr<const Job> job, Time now);
  void scale(TaskIndex replicas);
  void hold(Range tasks, bool is_held);
  /// From now on it runs as `job` says, which has the same tasks.
  void replace(std::shared_ptr<const Job> job, Time now);

  // For `Dependencies`.

  void await_again() { progress_.eligible_at.reset(); }
  void set_awaiting(Range tasks, bool is_awaiting) { tasks_.set_gate(TaskTable::Gate::awaiting, tasks, is_awaiting); }
  /// Returns whether that is a change.
  bool set_blocker(const std::optional<Reference>& root);
  /// Cancels a job that was to run only if `other` failed.
  void skip(const Reference& other);

 private:
  [[nodiscard]] Phase rank_fate(const Attempt& attempt, const Outcome& outcome) const;
  void note_run(AttemptId attempt, const Outcome& outcome);
  void after_own_end(Range range, TaskRecord record, Duration runtime, Time now);
  void rest(Range range, TaskRecord record, int setbacks, Time now);
  void move(Range range, std::initializer_list<Phase> from, Phase to, bool afresh = false);
  /// The same, but for the ranks of gangs that have not all ended.
  void move_idle(Range range, std::initializer_list<Phase> from, Phase to, bool afresh = false);
  Range queue_gang(Range gang, TaskRecord record);
  [[nodiscard]] bool is_scaled_away(TaskIndex task) const;
  [[nodiscard]] bool is_excused(const TaskCounts& counts) const;

  std::shared_ptr<const Job> job_;
  Progress progress_;
  TaskTable tasks_;
  Boxed<std::multimap<Time, Range>> resting_;
};

}  // namespace allot
