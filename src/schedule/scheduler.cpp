#include "schedule/scheduler.h"

#include "schedule/dispatch/promotion.h"
#include "schedule/dispatch/scheduling_pass.h"
#include "schedule/explain/explainer.h"

namespace allot {

NodeId Scheduler::put_node(Node node) {
  const std::optional<NodeId> known = fleet().find(node.name);
  node.owner = known ? fleet().node(*known).owner : "";
  if (known && fleet().node(*known) == node) return *known;

  node.owner.clear();
  if (can_have_cells(node)) tenancy_.dissolve();
  const NodeId id = cluster_.put_node(std::move(node));
  set_access(id, Access::away);
  return id;
}

void Scheduler::set_access(NodeId node, Access access, Time closes_at) {
  cluster_.set_access(node, access, closes_at);
  tenancy_.mirror(node);
}

void Scheduler::vacate(NodeId node) {
  for (const Reservation* each : reservations().on(node)) dispatcher_.stop_all_in(*each, StopReason::node_leaving);
}

void Scheduler::remove_node(NodeId node) {
  if (can_have_cells(fleet().node(node))) tenancy_.dissolve();
  set_access(node, Access::away);
  cluster_.remove_node(node);
}

void Scheduler::withhold(NodeId node, std::vector<Occupant> withheld) {
  if (cluster_.withhold(node, std::move(withheld))) tenancy_.mirror(node);
}

void Scheduler::set_tenants(std::vector<Tenant> tenants, CellLayout stored) {
  tenancy_.set_tenants(std::move(tenants), std::move(stored));
  tenancy_.refresh();
}

void Scheduler::set_limits(const std::string& user, const QueueLimits& limits) {
  if (queue_policy_.limits().set(user, limits)) timer_.wake_all();
}

void Scheduler::admit(JobId id, LifeCycle life, Admission admission) {
  const size_t work = admission.work ? *admission.work : Runtimes::work_of(life.job());
  LiveJob& live = jobs_.add(id, std::move(life), std::move(admission));
  queue_policy_.note_admission(live);
  live.work = work;
  if (live.parent) nested_.add(*live.parent);
}

void Scheduler::restore(const ReservationRecord& record, std::vector<Attempt> attempts) {
  const Reservation& reservation = dispatcher_.restore(record, std::move(attempts));
  prefetcher_.note_restored(reservation);
  mover_.note(reservation);
}

void Scheduler::cancel(JobId id, Range tasks) {
  LiveJob& live = jobs_.at(id);
  tasks = live.job().gangs_of(tasks);
  live.life.cancel(tasks);
  dispatcher_.stop(live, tasks, StopReason::cancelled);
  jobs_.touch(id);
}

void Scheduler::retry(JobId id, Range tasks, std::shared_ptr<const Job> job, Time now) {
  LiveJob& live = jobs_.at(id);
  live.escalation = {};
  live.life.retry(tasks, std::move(job), now);
  live.work = Runtimes::work_of(live.job());
  jobs_.clear_exclusions(live);
  jobs_.touch(id);
}

void Scheduler::scale(JobId id, TaskIndex replicas) {
  LiveJob& live = jobs_.at(id);
  live.life.scale(replicas);
  dispatcher_.stop(live, {replicas * live.job().width(), every_task.end}, StopReason::scaled_down);
  jobs_.touch(id);
}

void Scheduler::hold(JobId id, Range tasks, bool is_held) {
  LiveJob& live = jobs_.at(id);
  live.life.hold(tasks, is_held);
  if (is_held) prefetcher_.revoke_for(live);
  jobs_.touch(id);
}

void Scheduler::update(JobId id, std::shared_ptr<const Job> job, std::optional<std::vector<Awaited>> prerequisites,
                       Time now) {
  LiveJob& live = jobs_.at(id);
  live.life.replace(std::move(job), now);
  if (prerequisites) jobs_.set_prerequisites(live, std::move(*prerequisites));
  if (live.reservations.empty()) live.work = Runtimes::work_of(live.job());
  prefetcher_.revoke_for(live);
  dispatcher_.retime(live);
  jobs_.clear_exclusions(live);
  jobs_.touch(id);
  timer_.wake_all();
}

void Scheduler::forgive(JobId id, TaskIndex task, int failures) {
  if (jobs_.find(id) == nullptr) return;
  jobs_.at(id).life.forgive(task, failures);
  jobs_.touch(id);
}

void Scheduler::exclude_device(const JobSeries& series, const std::string& where, const std::string& reason) {
  for (auto& [id, live] : jobs_.all()) {
    if (live.series.get() != &series) continue;
    live.exclusions.add_device(where, reason);
    jobs_.reshape(live);
    jobs_.touch(id);
  }
}

void Scheduler::readmit_device(const JobSeries& series, const std::string& where) {
  for (auto& [id, live] : jobs_.all()) {
    if (live.series.get() != &series) continue;
    live.exclusions.remove_device(where);
    jobs_.reshape(live);
    jobs_.touch(id);
  }
}

Ending Scheduler::end(AttemptId id, Outcome outcome, Time now) {
  if (const Reservation* reservation = reservations().holding(id)) {
    if (reservation->service) holds_.forget_failures();
    // A user's limit spans tenants.
    if (queue_policy_.limits().most_devices(reservation->user)) timer_.wake_all();
  }
  return outcomes_.end(id, std::move(outcome), now);
}

void Scheduler::note_progress(AttemptId id, const ProgressReport& report, Time now,
                              const ProgressTracker::ProfileOf& profile) {
  const Reservation* reservation = reservations().holding(id);
  if (reservation != nullptr && reservation->attempts.front().id == id)
    progress_.note_report(*reservation, report, profile, now);
}

void Scheduler::stop_for_overrun(ReservationId id) {
  const Reservation& reservation = reservations().at(id);
  if (reservation.attempts.empty()) return;
  dispatcher_.stop(jobs_.at(reservation.job), Range::only(reservation.attempts.front().task), StopReason::over_share);
}

void Scheduler::stop_for_idleness(JobId id, TaskIndex task) {
  LiveJob& live = jobs_.at(id);
  dispatcher_.stop(live, live.job().gang_of(task), StopReason::idle);
}

void Scheduler::restore_elsewhere(JobId id, std::vector<Attempt> attempts) {
  const TaskIndex first = attempts.front().task;
  jobs_.at(id).elsewhere.change()[first] = std::move(attempts);
}

void Scheduler::shut_down() {
  pause_ = "the server is stopping";
  for (auto& [id, live] : jobs_.all()) dispatcher_.stop(live, every_task, StopReason::shutdown);
  mover_.call_all_off();
}

Changes Scheduler::schedule(Time now) {
  tenancy_.refresh();
  speeds_.follow(fleet());
  mover_.finish_moves(paused(), now);
  queue_.refresh(now);
  if (!paused()) {
    run_passes(now);
    // Only after the pass, so that a queue_timeout of 0s has its one chance. An expired job may have held room.
    if (queue_.expire(now)) {
      queue_.refresh(now);
      run_passes(now);
    }
    prefetcher_.review(now);
    mover_.begin_moves(Mover::Turn::after_pass, now);
  }
  dispatcher_.unblock(now);

  changes_.cell_layout = tenancy_.take_new_layout();
  changes_.jobs = jobs_.take_updates();
  std::ranges::copy(queue_.take_direct(), std::back_inserter(changes_.direct));
  changes_.uses = queue_policy_.fair_share().take_changes();
  if (outlook_ && !changes_.jobs.empty()) outlook_->note_change();
  speeds_.take_changes(changes_);
  forget_ended_jobs();
  return std::exchange(changes_, {.next_id = changes_.next_id});
}

bool Scheduler::forget(const ProfileKey& profile) {
  timer_.wake_all();
  return speeds_.forget(profile);
}

void Scheduler::run_passes(Time now) {
  for (const std::string& tenant : queue_.take_changed_tenants()) timer_.wake(tenant);
  if (std::exchange(revision_, cluster_.revision()) != cluster_.revision()) timer_.wake_all();
  if (timer_.is_any_due(now)) {
    mover_.begin_moves(Mover::Turn::before_pass, now);
    review_choices(now);
  }
  for (auto due = timer_.take_due(queue(), now); !due.empty(); due = timer_.take_due(queue(), now)) {
    if (outlook_) outlook_->note_change();
    promote(now);
    const size_t assigned = changes_.assignments.size();
    SchedulingPass pass({placing(), tenancy_, queue_, queue_policy_, holds_, dispatcher_, prefetcher_}, now);
    for (const auto& [tenant, when] : pass.run(due)) timer_.wake(tenant, when);
    queue_.tidy();
    note_starts(assigned, now);
    promote(now);
    // Another job may have taken the room that a choice counted on.
    if (changes_.assignments.size() > assigned) review_choices(now);
  }
}

void Scheduler::review_choices(Time now) {
  for (const std::string& tenant : chooser_.review(now)) timer_.wake(tenant);
}

void Scheduler::note_starts(size_t first_assignment, Time now) {
  for (const Changes::Assignment& each : std::span(changes_.assignments).subspan(first_assignment)) {
    const Reservation& reservation = reservations().at(each.reservation);
    const Job& job = jobs_.at(reservation.job).job();
    if (!asks_for_speeds(job) || reservation.task != job.gang_of(reservation.task).first) continue;
    progress_.note_start(jobs_.gang_of(reservation), now);
    mover_.note(reservation);
  }
}

void Scheduler::promote(Time now) {
  std::ranges::copy(promote_borrowers(tenancy_, cluster_, jobs_, queue(), queue_policy_, now),
                    std::back_inserter(changes_.promotions));
  queue_.follow_fleet(now);
}

void Scheduler::forget_ended_jobs() {
  for (const Changes::JobUpdate& update : changes_.jobs) {
    if (!has_ended(update.state)) continue;
    if (const auto& parent = jobs_.at(update.id).parent) nested_.remove(*parent);
    queue_.forget(update.id);
    holds_.forget(update.id);
    progress_.forget(update.id);
    jobs_.remove(update.id);
  }
}

Time Scheduler::next_deadline() const {
  if (paused()) return queue_.next_round();
  return std::min(
      {queue_.next_round(), queue_.next_timer(), prefetcher_.next_review(), timer_.next(), mover_.next_review()});
}

Diagnosis Scheduler::diagnose(JobId id, Time now, bool with_options) const {
  const Explainer explainer{cluster_,  jobs_,   tenancy_, queue(), queue_policy_, option_policy_, holds_,
                            runtimes_, nested_, pause_,   now};
  return explainer.diagnose(jobs_.at(id), with_options);
}

std::optional<Prospect> Scheduler::prospect_of(JobId id, Time now) const {
  const LiveJob* live = jobs_.find(id);
  if (live == nullptr || live->counts().queued == 0) return std::nullopt;
  if (!outlook_ || !outlook_->is_fresh(now) || (!outlook_->prospect_of(id) && outlook_->has_rested(now)))
    outlook_.emplace(QueueState{cluster_, jobs_, queue(), queue_policy_, option_policy_, runtimes_}, paused(), now);
  return outlook_->prospect_of(id);
}

std::vector<PlannedRun> Scheduler::planned_runs(Time now, Duration horizon) const {
  const QueueState state{cluster_, jobs_, queue(), queue_policy_, option_policy_, runtimes_};
  std::vector<PlannedRun> runs = Outlook(state, paused(), now, horizon).runs();
  for (PlannedRun& run : runs) run.allocation = tenancy_.on_real_node(run.allocation);
  return runs;
}

std::vector<OptionReport> Scheduler::survey(const Job& job) const {
  return report_options(snapshot_of(cluster_), option_policy_, job, jobs_.candidates_of(job), {});
}

void Scheduler::check_invariants() const {
  cluster_.check_invariants();
  jobs_.check_invariants();
}

}  // namespace allot
