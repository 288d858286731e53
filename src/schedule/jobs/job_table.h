#pragma once

#include "records/changes.h"
#include "schedule/cluster/cluster_state.h"
#include "schedule/jobs/dependencies.h"
#include "schedule/jobs/live_job.h"

namespace allot {

/// The jobs that have not ended. It tracks which of them have changed, so that a round of scheduling looks at only
/// those.
class JobTable {
 public:
  explicit JobTable(const ClusterState& cluster) : cluster_(cluster), shapes_(cluster.idle()) {}

  LiveJob& add(JobId id, LifeCycle life, Admission admission);
  void remove(JobId id);

  /// The job has changed in a way that may move it in the queue.
  void touch(JobId id);
  /// The job has changed, and its place in the queue is up to date.
  void note_change(JobId id) { changed_.insert(id); }
  void set_prerequisites(LiveJob& live, std::vector<Awaited> prerequisites);
  /// Takes one job whose place in the queue may be out of date. After a change of the fleet that may be all of them.
  /// What the job runs after has then had its effect on it, and the jobs that run after it are told if need be.
  /// Those are taken only while `told_left` lasts, which counts down, so news for a great many takes several rounds.
  LiveJob* take_stale(size_t& told_left);
  [[nodiscard]] bool has_any_told() const { return !told_.empty(); }
  void note_fleet_change();
  /// An update for each job that has changed since the last call.
  std::vector<Changes::JobUpdate> take_updates();

  /// Makes the job's candidates anew, after its escalation or exclusions have changed.
  void reshape(LiveJob& live);
  void clear_exclusions(LiveJob& live);
  /// For any job, admitted or not.
  [[nodiscard]] Candidates candidates_of(const Job& job) const { return shapes_.candidates_of(job); }

  [[nodiscard]] LiveJob& at(JobId id) { return jobs_.at(id); }
  [[nodiscard]] const LiveJob& at(JobId id) const { return jobs_.at(id); }
  [[nodiscard]] const LiveJob* find(JobId id) const;
  [[nodiscard]] std::map<JobId, LiveJob>& all() { return jobs_; }
  [[nodiscard]] const std::map<JobId, LiveJob>& all() const { return jobs_; }
  [[nodiscard]] const Dependencies& dependencies() const { return dependencies_; }
  [[nodiscard]] Shapes& shapes() const { return shapes_; }
  [[nodiscard]] Gang gang_of(const Reservation& member) const;

  /// Throws a BrokenInvariant unless each job's tasks agree with the reservations. Only tests call it.
  void check_invariants() const;

 private:
  const ClusterState& cluster_;
  mutable Shapes shapes_;  // A cache.
  std::map<JobId, LiveJob> jobs_;
  Dependencies dependencies_{jobs_};
  std::set<JobId> stale_;
  std::set<JobId> told_;  // Those with news of what they run after. Until they are taken they just go on waiting.
  std::set<JobId> changed_;
};

}  // namespace allot
