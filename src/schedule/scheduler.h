#pragma once

#include "schedule/dispatch/mover.h"
#include "schedule/dispatch/outcome_handler.h"
#include "schedule/dispatch/pass_timer.h"
#include "schedule/dispatch/room_finder.h"
#include "schedule/explain/outlook.h"
#include "schedule/explain/wait_reason.h"
#include "schedule/speed/chooser.h"

namespace allot {

/// The scheduling core, as one front over its parts. Each event goes in through a function that only records it.
/// `schedule` then decides once for a whole burst of events, and returns the decisions. The core has no clock and does
/// no I/O, so the same events always give the same decisions.
class Scheduler {
 public:
  /// Reservations and attempts are numbered from `next_id`.
  explicit Scheduler(std::int64_t next_id = 1, const OptionPolicy& options = fallback_order())
      : option_policy_(options), changes_{.next_id = next_id} {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Events of nodes.

  /// Makes a node known, or updates it. A new or changed node takes no work until it is opened.
  NodeId put_node(Node node);
  void set_access(NodeId node, Access access, Time closes_at = never);
  /// Stops every attempt on the node, to be queued again.
  void vacate(NodeId node);
  /// For one without reservations. Its id may be given to another.
  void remove_node(NodeId node);
  /// Sets what is not allot's to give on the node for now: devices that are out of service, and memory that other
  /// programs hold. A change of the node clears it.
  void withhold(NodeId node, std::vector<Occupant> withheld);
  /// No job is stopped. `stored` is where an earlier scheduler had the cells.
  void set_tenants(std::vector<Tenant> tenants, CellLayout stored = {});

  // Events of users, who are named as in `Job::owner`.

  /// No task is stopped for a limit that was lowered.
  void set_limits(const std::string& user, const QueueLimits& limits);
  /// Takes what an earlier scheduler had in `Changes::uses`, before any reservation is restored.
  void restore(const UseRecord& record) { queue_policy_.fair_share().restore(record); }
  /// Takes what an earlier scheduler had in `Changes::speeds`.
  void restore(const SpeedRecord& record) { speeds_.restore(record); }
  /// Returns whether the profile was known.
  bool forget(const ProfileKey& profile);

  // Events of jobs.

  /// Takes a new or stored job.
  void admit(JobId id, LifeCycle life, Admission admission = {});
  /// Takes a stored reservation, once its jobs and its node are known.
  void restore(const ReservationRecord& record, std::vector<Attempt> attempts);
  /// Takes what an earlier scheduler had in `Changes::progress`, once its job is known.
  void restore(const ProgressRecord& record) { progress_.restore(record); }
  void cancel(JobId id, Range tasks = every_task);
  void retry(JobId id, Range tasks, std::shared_ptr<const Job> job, Time now);
  void scale(JobId id, TaskIndex replicas);
  /// Tasks that run go on, and are held if they come back to the queue.
  void hold(JobId id, Range tasks, bool is_held);
  /// The job keeps its place in line. While it has reservations, its options may differ only in their `time`.
  void update(JobId id, std::shared_ptr<const Job> job, std::optional<std::vector<Awaited>> prerequisites, Time now);
  /// Gives back retries that a task used through no fault of its own.
  void forgive(JobId id, TaskIndex task, int failures);
  /// Keeps the jobs of the series off a device, as far as they could fit elsewhere.
  void exclude_device(const JobSeries& series, const std::string& where, const std::string& reason);
  void readmit_device(const JobSeries& series, const std::string& where);

  // Events of attempts.

  /// See `OutcomeHandler::end`.
  Ending end(AttemptId id, Outcome outcome, Time now);
  /// It is ignored unless the attempt is running.
  void note_progress(AttemptId id, const ProgressReport& report, Time now,
                     const ProgressTracker::ProfileOf& profile = {});
  void stop_for_overrun(ReservationId id);
  /// With the rest of its gang.
  void stop_for_idleness(JobId id, TaskIndex task);
  // A direct job has the same life cycle as any, but no reservations. Its engine starts and ends a task with its gang.
  const std::vector<Attempt>& begin_elsewhere(JobId id, TaskIndex task) {
    return dispatcher_.begin_elsewhere(jobs_.at(id), task);
  }
  void restore_elsewhere(JobId id, std::vector<Attempt> attempts);
  void end_elsewhere(JobId id, TaskIndex task, const Outcome& outcome, Time now) {
    outcomes_.end_elsewhere(jobs_.at(id), task, outcome, now);
  }

  // Deciding.

  /// While there is a reason, nothing starts and no job expires.
  void set_pause(std::string reason) { pause_ = std::move(reason); }
  /// Stops every attempt, to be queued again, and starts nothing more.
  void shut_down();
  /// Starts what can start, and returns all that was decided since the last call. Jobs that have ended are forgotten.
  Changes schedule(Time now);
  /// When `schedule` is next due even if nothing happens.
  [[nodiscard]] Time next_deadline() const;

  // Questions.

  [[nodiscard]] Diagnosis diagnose(JobId id, Time now, bool with_options = true) const;
  /// Nothing unless the job is live and has a task that waits, or for a moment after it has joined a long queue.
  [[nodiscard]] std::optional<Prospect> prospect_of(JobId id, Time now) const;
  /// On real nodes, for the waiting tasks that are expected to start within the `horizon`.
  [[nodiscard]] std::vector<PlannedRun> planned_runs(Time now, Duration horizon) const;
  // These two are for a job that need not have been admitted.
  [[nodiscard]] bool could_ever_fit(const Job& job) const { return any_possible(jobs_.candidates_of(job)); }
  [[nodiscard]] std::vector<OptionReport> survey(const Job& job) const;
  /// Throws a BrokenInvariant. It takes time in proportion to all state, so only tests and the simulation call it.
  void check_invariants() const;

  [[nodiscard]] const ClusterState& cluster() const { return cluster_; }
  [[nodiscard]] const Fleet& fleet() const { return cluster_.fleet(); }
  [[nodiscard]] const Ledger& ledger() const { return cluster_.ledger(); }
  [[nodiscard]] const Reservations& reservations() const { return cluster_.reservations(); }
  [[nodiscard]] const JobTable& jobs() const { return jobs_; }
  [[nodiscard]] const Tenancy& tenancy() const { return tenancy_; }
  [[nodiscard]] const Queue& queue() const { return queue_.queue(); }
  [[nodiscard]] const OptionPolicy& option_policy() const { return option_policy_; }
  [[nodiscard]] const Forecasts& forecasts() const { return forecasts_; }
  [[nodiscard]] const QueuePolicy& queue_policy() const { return queue_policy_; }
  [[nodiscard]] const Runtimes& runtimes() const { return runtimes_; }
  [[nodiscard]] const Speeds& speeds() const { return speeds_; }
  [[nodiscard]] const ProgressTracker& progress() const { return progress_; }
  /// Whether it still waits for the tasks that were evicted for it.
  [[nodiscard]] bool is_blocked(ReservationId id) const { return dispatcher_.is_blocked(id); }
  [[nodiscard]] bool paused() const { return !pause_.empty(); }

 private:
  void run_passes(Time now);
  void review_choices(Time now);
  void note_starts(size_t first_assignment, Time now);
  RoomFinder::Parts placing() { return {cluster_, nested_, runtimes_, preemptor_, forecasts_}; }
  void promote(Time now);
  void forget_ended_jobs();

  const OptionPolicy& option_policy_;
  Changes changes_;
  std::string pause_;

  // Each part uses only those above it.
  ClusterState cluster_;
  JobTable jobs_{cluster_};
  Tenancy tenancy_{cluster_};
  NestedJobs nested_{cluster_.reservations()};
  QueuePolicy queue_policy_;
  QueueManager queue_{cluster_.fleet(), jobs_, option_policy_};
  Runtimes runtimes_;
  Speeds speeds_;
  ProgressTracker progress_{cluster_, jobs_, speeds_, changes_};
  Chooser chooser_{{cluster_, jobs_, queue_, queue_policy_, runtimes_, speeds_, progress_}};
  HoldPlanner holds_{cluster_, jobs_, queue_.queue(), queue_policy_, runtimes_};
  Forecasts forecasts_;
  Preemptor preemptor_{cluster_, jobs_, tenancy_, nested_, queue_policy_};
  Dispatcher dispatcher_{cluster_, jobs_, tenancy_, queue_policy_, changes_};
  Prefetcher prefetcher_{cluster_, jobs_, tenancy_, queue_, queue_policy_, dispatcher_, changes_};
  OutcomeHandler outcomes_{cluster_, jobs_, dispatcher_, prefetcher_, runtimes_, progress_, changes_};
  Mover mover_{{placing(), jobs_, queue_.queue(), queue_policy_, holds_, speeds_, progress_, dispatcher_}};
  PassTimer timer_;
  size_t revision_ = 0;  // Of the cluster, at the last pass.
  mutable std::optional<Outlook> outlook_;
};

}  // namespace allot
