#include "schedule/jobs/job_table.h"

#include "model/invariant.h"
#include "schedule/jobs/escalation.h"

namespace allot {

LiveJob& JobTable::add(JobId id, LifeCycle life, Admission admission) {
  auto& [prerequisites, direct, series, parent, is_stored, work] = admission;
  if (!series || !life.job().has_one_task()) series = std::make_shared<JobSeries>();
  Candidates candidates = shapes_.candidates_of(life.job());
  const size_t before = jobs_.size();
  const auto entry = jobs_.emplace_hint(
      jobs_.end(), id, LiveJob{id, std::move(life), direct, std::move(series), parent, std::move(candidates)});
  invariant(jobs_.size() > before, "job {} was admitted twice", static_cast<std::int64_t>(id));
  stale_.insert(stale_.end(), id);
  LiveJob& live = entry->second;
  if (!prerequisites.empty()) dependencies_.set(live, std::move(prerequisites));
  // Taking its place in the queue changes a job only if that ends its wait for others, or a task's rest.
  const bool goes_on_waiting = live.life.progress().eligible_at || !dependencies_.awaited_by(id).empty();
  if (!is_stored || !goes_on_waiting || live.life.next_wake() != never) note_change(id);
  return live;
}

void JobTable::remove(JobId id) {
  invariant(at(id).reservations.empty(), "job {} has ended with a reservation", static_cast<std::int64_t>(id));
  dependencies_.remove(id);
  told_.erase(id);
  jobs_.erase(id);
}

void JobTable::touch(JobId id) {
  stale_.insert(id);
  changed_.insert(id);
}

void JobTable::set_prerequisites(LiveJob& live, std::vector<Awaited> prerequisites) {
  live.life.await_again();
  dependencies_.set(live, std::move(prerequisites));
}

LiveJob* JobTable::take_stale(size_t& told_left) {
  if (stale_.empty() && !told_.empty() && told_left > 0) {
    const JobId id = told_.extract(told_.begin()).value();
    told_left -= std::min(told_left, at(id).job().weight());
    touch(id);
  }
  if (stale_.empty()) return nullptr;
  LiveJob& live = at(stale_.extract(stale_.begin()).value());
  if (dependencies_.settle(live)) note_change(live.id);
  told_.merge(dependencies_.publish(live));
  return &live;
}

void JobTable::note_fleet_change() {
  if (!shapes_.any_changed_possibility()) return;
  for (const auto& [id, live] : jobs_) stale_.insert(id);
}

std::vector<Changes::JobUpdate> JobTable::take_updates() {
  std::vector<Changes::JobUpdate> updates;
  for (const JobId id : std::exchange(changed_, {})) {
    LiveJob& live = at(id);
    updates.push_back({id, live.state(), live.counts(), live.life.progress(), live.life.take_changes()});
  }
  return updates;
}

void JobTable::reshape(LiveJob& live) {
  live.choice.reset();
  live.candidates = shapes_.candidates_of(live.exclusions.applied_to(escalated(live.job(), live.escalation)));
}

void JobTable::clear_exclusions(LiveJob& live) {
  live.exclusions = {};
  live.failed_to_start = false;
  reshape(live);
}

const LiveJob* JobTable::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

Gang JobTable::gang_of(const Reservation& member) const {
  const LiveJob& live = at(member.job);
  if (!live.job().gang) return {&member};
  const Range ranks = live.job().gang_of(member.task);
  Gang gang;
  for (const ReservationId id : live.reservations) {
    const Reservation& other = cluster_.reservations().at(id);
    if (other.task >= ranks.first && other.task < ranks.end && other.is_destination == member.is_destination)
      gang.push_back(&other);
  }
  return gang;
}

void JobTable::check_invariants() const {
  struct Tally {
    std::set<ReservationId> reservations;
    std::int64_t assigned = 0;
    std::int64_t prefetched = 0;
  };
  std::map<JobId, Tally> tallies;
  for (const auto& [id, reservation] : cluster_.reservations().all()) {
    tallies[reservation.job].reservations.insert(id);
    for (const Attempt& attempt : reservation.attempts) {
      ++tallies[attempt.job].assigned;
      tallies[attempt.job].prefetched += attempt.id == reservation.attempts.front().id ? 0 : 1;
    }
  }
  for (const auto& [id, live] : jobs_) {
    Tally& tally = tallies[id];
    for (const auto& [first, attempts] : *live.elsewhere) tally.assigned += std::ssize(attempts);
    const std::string name = to_string(id);
    invariant(live.reservations == tally.reservations, "job {} has lost track of a reservation", name);
    invariant(live.life.tasks().count(Phase::assigned) == tally.assigned, "job {} has a task without an attempt", name);
    invariant(live.prefetched == tally.prefetched, "job {} miscounts its prefetched tasks", name);
  }
  invariant(tallies.size() == jobs_.size(), "a reservation has outlasted its job");
}

}  // namespace allot
