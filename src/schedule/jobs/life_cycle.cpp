#include "schedule/jobs/life_cycle.h"

#include <algorithm>

namespace allot {
namespace {

using namespace std::chrono_literals;

/// Each time takes a whole allocation, so the third is the last.
constexpr int losses_for_outlasting = (most_losses + 2) / 3;
constexpr Duration first_pause = 250ms;
constexpr Duration longest_pause = 1min;  // A service that ran longer than this starts over with the first pause.

}  // namespace

LifeCycle::LifeCycle(std::shared_ptr<const Job> job, Time now) : job_(std::move(job)), progress_{.submitted_at = now} {
  if (job_->gang) {
    tasks_.set({0, static_cast<TaskIndex>(job_->task_count())}, {Phase::queued});
    return;
  }
  for (const Range& range : job_->indices) tasks_.set(range, {Phase::queued});
}

LifeCycle::LifeCycle(std::shared_ptr<const Job> job, Progress progress, TaskTable tasks)
    : job_(std::move(job)), progress_(std::move(progress)), tasks_(std::move(tasks)) {
  tasks_.forget_changes();
  if (tasks_.count(Phase::resting) > 0) resting_.change().emplace(Time{}, every_task);
  for (const Range& range : progress_.holdup->held) tasks_.set_gate(TaskTable::Gate::held, range, true);
}

TaskCounts LifeCycle::counts(std::int64_t prefetched) const {
  return {.queued = tasks_.count(Phase::queued) + tasks_.count(Phase::resting) + prefetched,
          .running = tasks_.count(Phase::assigned) - prefetched,
          .succeeded = tasks_.count(Phase::succeeded),
          .failed = tasks_.count(Phase::failed),
          .cancelled = tasks_.count(Phase::cancelled)};
}

State LifeCycle::state() const {
  const TaskCounts now = counts();
  if (now.running > 0) return State::running;
  if (now.queued > 0) return State::queued;
  if (is_excused(now)) return State::succeeded;
  if (now.failed > 0) return State::failed;
  if (now.cancelled > 0 || progress_.cancelled) return State::cancelled;
  return job_->service ? State::queued : State::succeeded;  // A service may be scaled to nothing.
}

bool LifeCycle::is_excused(const TaskCounts& counts) const {
  if (progress_.cancelled || progress_.expired || job_->service || counts.succeeded == 0) return false;
  if (job_->gang) return counts.failed + counts.cancelled <= progress_.excused;
  const auto& [succeed_after, fail_after] = job_->completion.front();
  return counts.succeeded >= succeed_after.value_or(Completion::never) ||
         (counts.cancelled == 0 && counts.failed < fail_after.value_or(0));
}

State LifeCycle::verdict(const Option& option, Range gang) const {
  State verdict = State::running;
  TaskIndex first = gang.first;
  for (size_t group = 0; group < option.groups.size(); ++group) {
    const auto& [succeed_after, fail_after] = job_->completion[group];
    const Range own = job_->gang ? Range{first, first + static_cast<TaskIndex>(option.groups[group].ranks)} : gang;
    first = own.end;
    if (succeed_after && tasks_.count(Phase::succeeded, own) >= *succeed_after) return State::succeeded;
    if (tasks_.count(Phase::failed, own) >= fail_after.value_or(job_->gang ? 1 : Completion::never))
      verdict = State::failed;
  }
  return verdict;
}

std::int64_t LifeCycle::spare_starts() const {
  const auto& [succeed_after, fail_after] = job_->completion.front();
  const std::int64_t ends_to_verdict =
      std::min(succeed_after.value_or(Completion::never) - tasks_.count(Phase::succeeded),
               fail_after.value_or(Completion::never) - tasks_.count(Phase::failed));
  return std::max<std::int64_t>(ends_to_verdict - tasks_.count(Phase::assigned), 0);
}

Time LifeCycle::next_wake() const { return resting_->empty() ? never : resting_->begin()->first; }

Time LifeCycle::queue_deadline() const {
  const bool at_risk = !progress_.started && tasks_.count(Phase::queued) > 0 && progress_.holdup->held.empty();
  const std::optional<Duration> timeout = job_->queue_timeout;
  return at_risk && timeout ? std::max(progress_.queued_at(), begins_at()) + *timeout : never;
}

Time LifeCycle::begins_at() const {
  return job_->begin ? std::max(job_->begin->at, progress_.submitted_at + job_->begin->delay) : Time{};
}

void LifeCycle::become_eligible(Time now) {
  if (!progress_.eligible_at) progress_.eligible_at = now;
}

std::vector<Attempt> LifeCycle::begin(size_t ranks, std::optional<TaskIndex> task) {
  const TaskIndex first = task ? *task : tasks_.first_ready().value_or(0);
  const Range range{first, first + static_cast<TaskIndex>(ranks)};
  TaskRecord record = tasks_.at(first).in(Phase::assigned);
  ++record.attempts;
  if (job_->gang) move(job_->gang_of(first), {Phase::queued}, Phase::absent);
  tasks_.set(range, record);
  progress_.started = true;
  std::vector<Attempt> attempts;
  for (TaskIndex rank = range.first; rank < range.end; ++rank)
    attempts.push_back({.task = rank, .number = record.attempts});
  return attempts;
}

void LifeCycle::end(const Attempt& attempt, const Outcome& outcome, Time now) {
  const Range task = Range::only(attempt.task);
  TaskRecord record = tasks_.at(attempt.task);
  const auto become = [&](Phase phase) { tasks_.set(task, record.in(phase)); };
  if (outcome.ending != Ending::unstarted) note_run(attempt.id, outcome);
  if (outcome.ending == Ending::lost && !outcome.blameless && !job_->service)
    record.losses += outcome.outlasted ? losses_for_outlasting : 1;
  if (job_->gang) return become(rank_fate(attempt, outcome));

  if (outcome.ending == Ending::unstarted) --record.attempts;
  if (outcome.succeeded() && !job_->service) return become(Phase::succeeded);
  if (attempt.stopping == StopReason::cancelled) return become(Phase::cancelled);
  if (is_scaled_away(attempt.task)) return become(Phase::absent);
  if (outcome.ending == Ending::stopped || outcome.ending == Ending::unstarted) {
    become(Phase::queued);
    // A job whose only start came to nothing is still waiting, and its queue_timeout still holds.
    if (record.attempts == 0 && counts().queued == counts().total()) progress_.started = false;
    return;
  }
  if (record.losses >= most_losses) return become(Phase::failed);
  if (outcome.ending == Ending::lost) return rest(task, record, record.attempts - 1, now);
  after_own_end(task, record, outcome.runtime(), now);
}

void LifeCycle::note_run(AttemptId attempt, const Outcome& outcome) {
  const bool is_first = progress_.started_at == Time{} || outcome.started_at < progress_.started_at;
  if (is_first || counts().total() == job_->width()) progress_.started_at = outcome.started_at;
  if (outcome.used != Used{}) progress_.consumption.change().add(attempt, outcome.used, outcome.runtime());
}

void LifeCycle::escalate(const Attempt& attempt, const Escalation& escalation) {
  TaskRecord record = tasks_.at(attempt.task).in(job_->gang ? Phase::resting : Phase::queued);
  record.escalation = escalation;
  tasks_.set(Range::only(attempt.task), record);
}

void LifeCycle::forgive(TaskIndex task, int failures) {
  TaskRecord record = tasks_.at(task);
  if (job_->retries == 0 || progress_.cancelled || record.phase == Phase::absent) return;
  if (record.phase == Phase::failed) {
    record.phase = Phase::queued;
    ++record.failures;  // Its last was not counted, since no retry followed.
  }
  record.failures = std::max(record.failures - failures, 0);
  tasks_.set(Range::only(task), record);
}

Phase LifeCycle::rank_fate(const Attempt& attempt, const Outcome& outcome) const {
  if (outcome.succeeded() && !job_->service) return Phase::succeeded;
  if (attempt.stopping == StopReason::cancelled) return Phase::cancelled;
  if (outcome.ending == Ending::exited || outcome.ending == Ending::timed_out || outcome.ending == Ending::overran)
    return Phase::failed;
  return attempt.stopping == StopReason::rank_ended ? Phase::cancelled : Phase::resting;
}

void LifeCycle::end_gang(const Option& option, const Attempt& last, const Outcome& outcome, Time now) {
  const Range gang = job_->gang_of(last.task);
  const auto count = [&](Phase phase) { return tasks_.count(phase, gang); };
  if (is_scaled_away(gang.first)) return tasks_.set(gang, tasks_.at(gang.first).in(Phase::absent));
  if (progress_.cancelled || last.stopping == StopReason::cancelled)
    return move(gang, {Phase::resting}, Phase::cancelled);

  const State end = verdict(option, gang);
  const bool interrupted = count(Phase::resting) > 0 && end != State::succeeded;
  if (!interrupted && !job_->service && end != State::failed) {
    move(gang, {Phase::resting}, Phase::cancelled);
    progress_.excused += count(Phase::failed) + count(Phase::cancelled);
    return;
  }
  TaskRecord record = tasks_.at(gang.first);
  for (const auto& rank : tasks_.spans(gang)) {
    record.escalation = std::max(record.escalation, rank.value.escalation);
    record.losses = std::max(record.losses, rank.value.losses);
  }
  if (record.losses >= most_losses) return move(gang, {Phase::resting}, Phase::failed);
  if (!interrupted && !job_->service && record.failures >= job_->retries) return;
  const Range ranks = queue_gang(gang, record);
  if (interrupted) return rest(ranks, record, record.attempts - 1, now);
  after_own_end(ranks, record, outcome.runtime(), now);
}

void LifeCycle::after_own_end(Range range, TaskRecord record, Duration runtime, Time now) {
  if (job_->service) {
    const int setbacks = runtime > longest_pause ? 0 : record.failures;
    record.failures = setbacks + 1;
    return rest(range, record, setbacks, now);
  }
  const bool may_retry = record.failures < job_->retries;
  if (may_retry) ++record.failures;
  tasks_.set(range, record.in(may_retry ? Phase::queued : Phase::failed));
}

void LifeCycle::rest(Range range, TaskRecord record, int setbacks, Time now) {
  constexpr int most_doublings = 8;
  record.phase = Phase::resting;
  tasks_.set(range, record);
  resting_.change().emplace(now + std::min(first_pause * (1 << std::min(setbacks, most_doublings)), longest_pause),
                            range);
}

void LifeCycle::wake(Time now) {
  for (; next_wake() <= now; resting_.change().erase(resting_->begin()))
    move_idle(resting_->begin()->second, {Phase::resting}, Phase::queued);
}

void LifeCycle::expire() {
  progress_.expired = true;
  move(every_task, {Phase::queued}, Phase::failed);
}

void LifeCycle::cancel(Range tasks) {
  if (tasks == every_task) progress_.cancelled = true;
  move(tasks, {Phase::queued, Phase::resting}, Phase::cancelled);
}

void LifeCycle::retry(Range tasks, std::shared_ptr<const Job> job, Time now) {
  job_ = std::move(job);
  if (has_ended(state())) {
    tasks_.set_gate(TaskTable::Gate::held, every_task, false);
    progress_ = {.submitted_at = progress_.submitted_at,
                 .replicas = progress_.replicas,
                 .retried_at = now,
                 .consumption = progress_.consumption};
  }
  progress_.cancelled = false;
  if (!job_->gang) return move(tasks, {Phase::failed, Phase::cancelled}, Phase::queued, true);
  for (const auto& [part, record] : tasks_.spans(tasks)) {
    if (record.phase != Phase::failed && record.phase != Phase::cancelled) continue;
    for (TaskIndex rank = part.first; rank < part.end; rank = job_->gang_of(rank).end)
      queue_gang(job_->gang_of(rank), {Phase::queued, record.attempts});
  }
}

void LifeCycle::scale(TaskIndex replicas) {
  progress_.replicas = replicas;
  const TaskIndex end = replicas * job_->width();
  move_idle({0, end}, {Phase::absent, Phase::failed, Phase::cancelled}, Phase::queued, true);
  move_idle({end, every_task.end}, {Phase::queued, Phase::resting, Phase::failed, Phase::cancelled}, Phase::absent);
}

void LifeCycle::hold(Range tasks, bool is_held) {
  tasks_.set_gate(TaskTable::Gate::held, job_->gangs_of(tasks), is_held);
  progress_.holdup.change().held = tasks_.behind(TaskTable::Gate::held);
}

void LifeCycle::replace(std::shared_ptr<const Job> job, Time now) {
  job_ = std::move(job);
  if (begins_at() > now) await_again();
}

bool LifeCycle::set_blocker(const std::optional<Reference>& root) {
  if (progress_.holdup->blocked_by == root) return false;
  progress_.holdup.change().blocked_by = root;
  return true;
}

void LifeCycle::skip(const Reference& other) {
  cancel(every_task);
  progress_.holdup.change().skipped_for = other;
}

bool LifeCycle::is_scaled_away(TaskIndex task) const {
  return progress_.replicas && task >= *progress_.replicas * job_->width();
}

void LifeCycle::move_idle(Range range, std::initializer_list<Phase> from, Phase to, bool afresh) {
  for (const auto& [part, record] : job_->gang ? tasks_.spans(range) : std::vector<TaskTable::Span>{}) {
    if (record.phase != Phase::assigned) continue;
    if (const TaskIndex busy = job_->gang_of(part.first).first; range.first < busy)
      move({range.first, busy}, from, to, afresh);
    range.first = job_->gang_of(part.end - 1).end;
  }
  if (range.first < range.end) move(range, from, to, afresh);
}

void LifeCycle::move(Range range, std::initializer_list<Phase> from, Phase to, bool afresh) {
  for (const auto& [part, record] : tasks_.spans(range)) {
    if (std::ranges::find(from, record.phase) != from.end())
      tasks_.set(part, afresh ? TaskRecord{to, record.attempts} : record.in(to));
  }
}

/// The next option may have another number of ranks than the last one had; until then the first option's stands.
Range LifeCycle::queue_gang(Range gang, TaskRecord record) {
  move(gang, {Phase::resting, Phase::succeeded, Phase::failed, Phase::cancelled}, Phase::absent);
  const Range ranks{gang.first, gang.first + job_->width()};
  tasks_.set(ranks, record.in(Phase::queued));
  return ranks;
}

}  // namespace allot
