#include "schedule/life_cycle.h"

#include <algorithm>

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_pause = 250ms;
constexpr Duration longest_pause = 1min;  // A service that ran longer than this starts over with the first pause.

}  // namespace

LifeCycle::LifeCycle(std::shared_ptr<const Job> job, Time now) : job_(std::move(job)), progress_{.submitted_at = now} {
  if (job_->gang) {
    queue_gang({Phase::queued});
    return;
  }
  for (const Range& range : job_->indices) tasks_.set(range, {Phase::queued});
}

LifeCycle::LifeCycle(std::shared_ptr<const Job> job, const Progress& progress, TaskTable tasks)
    : job_(std::move(job)), progress_(progress), tasks_(std::move(tasks)) {
  tasks_.take_changes();
  const bool gang_is_winding_down = job_->gang && tasks_.count(Phase::assigned) > 0;
  if (!gang_is_winding_down && tasks_.count(Phase::resting) > 0) resting_.emplace(Time{}, every_task);
}

TaskCounts LifeCycle::counts(std::int64_t leased) const {
  return {.queued = tasks_.count(Phase::queued) + tasks_.count(Phase::resting) + leased,
          .running = tasks_.count(Phase::assigned) - leased,
          .succeeded = tasks_.count(Phase::succeeded),
          .failed = tasks_.count(Phase::failed),
          .cancelled = tasks_.count(Phase::cancelled)};
}

State LifeCycle::state() const {
  const TaskCounts now = counts();
  if (now.running > 0) return State::running;
  if (now.queued > 0) return State::queued;
  if (now.failed > 0) return State::failed;
  if (now.cancelled > 0 || progress_.cancelled) return State::cancelled;
  return job_->service ? State::queued : State::succeeded;  // A service may be scaled to nothing.
}

Time LifeCycle::next_wake() const { return resting_.empty() ? never : resting_.begin()->first; }

Time LifeCycle::queue_deadline() const {
  const bool at_risk = !progress_.started && tasks_.count(Phase::queued) > 0;
  const std::optional<Duration> timeout = job_->queue_timeout;
  return at_risk && timeout ? progress_.submitted_at + *timeout : never;
}

void LifeCycle::become_eligible(Time now) {
  if (!progress_.eligible_at) progress_.eligible_at = now;
}

std::vector<Attempt> LifeCycle::begin(size_t ranks) {
  const TaskIndex first = tasks_.first_queued().value_or(0);
  const Range range{first, first + static_cast<TaskIndex>(ranks)};
  TaskRecord record = tasks_.at(first).in(Phase::assigned);
  ++record.attempts;
  if (job_->gang) move(every_task, {Phase::queued}, Phase::absent);
  tasks_.set(range, record);
  progress_.started = true;
  std::vector<Attempt> attempts;
  for (TaskIndex task = range.first; task < range.end; ++task)
    attempts.push_back({.task = task, .number = record.attempts});
  return attempts;
}

void LifeCycle::end(const Attempt& attempt, const Outcome& outcome, Time now) {
  const Range task = Range::only(attempt.task);
  TaskRecord record = tasks_.at(attempt.task);
  const auto become = [&](Phase phase) { tasks_.set(task, record.in(phase)); };
  if (job_->gang) return become(rank_fate(attempt, outcome));

  if (outcome.ending == Ending::unstarted) --record.attempts;
  if (outcome.succeeded() && !job_->service) return become(Phase::succeeded);
  if (attempt.stopping == StopReason::cancelled) return become(Phase::cancelled);
  if (progress_.replicas && attempt.task >= *progress_.replicas) return become(Phase::absent);
  if (outcome.ending == Ending::stopped || outcome.ending == Ending::unstarted) {
    become(Phase::queued);
    // A job whose only start came to nothing is still waiting, and its queue_timeout still holds.
    if (record.attempts == 0 && counts().queued == counts().total()) progress_.started = false;
    return;
  }
  if (outcome.ending == Ending::lost) return rest(task, record, record.attempts - 1, now);
  after_own_end(task, record, outcome.runtime(), now);
}

void LifeCycle::escalate(const Attempt& attempt, const Outgrown& outgrown) {
  TaskRecord record = tasks_.at(attempt.task).in(job_->gang ? Phase::resting : Phase::queued);
  record.outgrown = outgrown;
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

void LifeCycle::end_gang(const Outcome& last, Time now) {
  if (progress_.cancelled) return move(every_task, {Phase::resting}, Phase::cancelled);
  TaskRecord record = tasks_.at(0);
  for (const auto& rank : tasks_.spans()) record.outgrown = std::max(record.outgrown, rank.value.outgrown);
  const Range ranks{0, static_cast<TaskIndex>(job_->task_count())};
  const bool interrupted = tasks_.count(Phase::resting) > 0;
  const bool may_retry = tasks_.count(Phase::failed) > 0 && record.failures < job_->retries;
  if (!interrupted && !may_retry && !job_->service) return;
  queue_gang(record);
  if (interrupted) return rest(ranks, record, record.attempts - 1, now);
  after_own_end(ranks, record, last.runtime(), now);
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
  resting_.emplace(now + std::min(first_pause * (1 << std::min(setbacks, most_doublings)), longest_pause), range);
}

void LifeCycle::wake(Time now) {
  for (; next_wake() <= now; resting_.erase(resting_.begin()))
    move(resting_.begin()->second, {Phase::resting}, Phase::queued);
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
  if (has_ended(state())) progress_ = {.submitted_at = now, .replicas = progress_.replicas};
  progress_.cancelled = false;
  if (job_->gang) return queue_gang({Phase::queued, tasks_.at(0).attempts});
  move(tasks, {Phase::failed, Phase::cancelled}, Phase::queued, true);
}

void LifeCycle::scale(TaskIndex replicas) {
  progress_.replicas = replicas;
  move({0, replicas}, {Phase::absent, Phase::cancelled}, Phase::queued, true);
  move({replicas, every_task.end}, {Phase::queued, Phase::resting, Phase::cancelled}, Phase::absent);
}

void LifeCycle::move(Range range, std::initializer_list<Phase> from, Phase to, bool afresh) {
  for (const auto& [part, record] : tasks_.spans(range)) {
    if (std::ranges::find(from, record.phase) != from.end())
      tasks_.set(part, afresh ? TaskRecord{to, record.attempts} : record.in(to));
  }
}

/// The next option may have another number of ranks than the last one had; until then the first option's stands.
void LifeCycle::queue_gang(TaskRecord record) {
  move(every_task, {Phase::resting, Phase::succeeded, Phase::failed, Phase::cancelled}, Phase::absent);
  record.phase = Phase::queued;
  tasks_.set({0, static_cast<TaskIndex>(job_->task_count())}, record);
}

}  // namespace allot
