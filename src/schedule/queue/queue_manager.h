#pragma once

#include <utility>

#include "schedule/jobs/job_table.h"
#include "schedule/queue/queue.h"

namespace allot {

/// Keeps each live job in the right line of the queue, or out of it, as the job changes and as time passes.
class QueueManager {
 public:
  QueueManager(const Fleet& fleet, JobTable& jobs, const OptionPolicy& policy)
      : fleet_(fleet), jobs_(jobs), policy_(policy), queue_(jobs) {}

  /// Requeues every job that has changed. Of those whose timer is due, or that have news of what they run after, a
  /// great many take several rounds, so that others are served in between.
  void refresh(Time now);
  /// The same, but only if the fleet has changed since the last.
  void follow_fleet(Time now);
  /// Puts the job in the line for its active options, and sets its timer for when that will next change.
  void requeue(LiveJob& live, Time now);
  /// Takes it out of the queue until it is requeued.
  void withdraw(LiveJob& live) { queue_.put(live, {}); }
  void tidy() { queue_.tidy(); }
  /// The tenants of the jobs that `refresh` has requeued since the last call.
  std::set<std::string> take_changed_tenants() { return std::exchange(changed_tenants_, {}); }
  /// The jobs that have been requeued since the last call, and whose `Choice` is missing or due for review.
  std::set<JobId> take_undecided() { return std::exchange(undecided_, {}); }
  /// The direct jobs that have been requeued since the last call. They are in no line here.
  std::set<JobId> take_direct() { return std::exchange(direct_, {}); }
  /// Fails the jobs whose queue_timeout has passed, and returns whether there were any.
  bool expire(Time now);
  /// For a job that has ended.
  void forget(JobId id) { set_timer(id, never); }

  [[nodiscard]] const Queue& queue() const { return queue_; }
  [[nodiscard]] Time next_timer() const { return timers_.empty() ? never : timers_.begin()->first; }
  /// At once while any news has yet to be passed on.
  [[nodiscard]] Time next_round() const { return jobs_.has_any_told() ? refreshed_at_ : never; }
  /// Whether or not the job is in the queue.
  [[nodiscard]] OptionPolicy::Selection select(const LiveJob& live, Time now) const;

 private:
  void update_candidates(LiveJob& live);
  /// The first of those whose timer is.
  [[nodiscard]] std::vector<JobId> due(Time now) const;
  void set_timer(JobId id, Time when);

  const Fleet& fleet_;
  JobTable& jobs_;
  const OptionPolicy& policy_;
  Queue queue_;
  std::set<std::pair<Time, JobId>> timers_;
  std::map<JobId, Time> timer_of_;
  std::set<std::string> changed_tenants_;
  std::set<JobId> undecided_;
  std::set<JobId> direct_;
  Time refreshed_at_{};
  size_t generation_ = 0;  // Of the fleet, at the last refresh.
};

}  // namespace allot
