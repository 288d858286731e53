#include "server/views/task_viewer.h"

#include <algorithm>

#include "server/state/cancellations.h"
#include "server/state/lookup.h"
#include "server/views/progress_views.h"

namespace allot {
namespace {

constexpr auto expiry = "not started within its queue_timeout";

std::string cause_of(const Outcome& outcome, StopReason stopping, bool in_full) {
  if (outcome.ending == Ending::lost) return "lost: " + outcome.detail;
  if (outcome.ending == Ending::exited && !in_full) return plain_cause(outcome.exit_code);
  if (outcome.ending != Ending::stopped)
    return outcome.detail.empty() ? plain_cause(outcome.exit_code) : outcome.detail;
  switch (stopping) {
    case StopReason::rank_ended: return "stopped because another rank ended";
    case StopReason::scaled_down: return "scaled down";
    case StopReason::node_leaving: return "stopped because its node was leaving";
    case StopReason::evicted: return "evicted";
    case StopReason::moved: return "stopped for a move";
    case StopReason::none: return "left when warned of its node's end";
    case StopReason::shutdown: return "stopped with the server";
    default: return "cancelled";
  }
}

State state_of(Phase phase) {
  switch (phase) {
    case Phase::assigned: return State::running;
    case Phase::succeeded: return State::succeeded;
    case Phase::failed: return State::failed;
    case Phase::cancelled: return State::cancelled;
    default: return State::queued;
  }
}

/// Those that a task may be in while it is in one of these states. An assigned task is queued while it is prefetched.
std::vector<Phase> phases_of(const std::vector<State>& states) {
  std::vector<Phase> phases;
  for (const Phase phase :
       {Phase::queued, Phase::resting, Phase::assigned, Phase::succeeded, Phase::failed, Phase::cancelled}) {
    const auto is_wanted = [&](State state) {
      return state == state_of(phase) || (phase == Phase::assigned && state == State::queued);
    };
    if (std::ranges::any_of(states, is_wanted)) phases.push_back(phase);
  }
  return phases;
}

/// Whether the task waits again after this attempt, or was cancelled while it did.
bool has_outlived(const TaskView& task, const AttemptRecord& last) {
  return last.outcome &&
         (task.state == State::queued || (task.state == State::cancelled && last.attempt.stopping == StopReason::none));
}

}  // namespace

std::string plain_cause(int exit_code) { return exit_code == 0 ? "" : fmt::format("exit code {}", exit_code); }

TaskViewer::TaskViewer(const ServerState& state, const Reference& reference, const Caller& viewer,
                       std::map<TaskIndex, std::string> warnings)
    : state_(state),
      job_(look_up(state, reference)),
      details_(state.store.jobs.details(job_.id)),
      in_full_(viewer.may_act_for(job_.user)),
      range_(reference.tasks()),
      cancellations_(in_full_ ? state.store.jobs.cancellations(job_.id) : RangeMap<Cancellation>{}),
      warnings_(std::move(warnings)),
      parameters_(state.store.parameters, job_.id, details_.grid) {}

TaskPage TaskViewer::list(const TaskFilter& filter) const {
  const auto wanted = [&](State state) {
    return filter.states.empty() || std::ranges::count(filter.states, state) > 0;
  };
  TaskPage page;
  size_t listed = 0;
  for (Range rest{std::max(range_.first, filter.from), range_.end};;) {
    const auto runs = state_.store.tasks.runs(job_.id, rest, phases_of(filter.states), filter.limit + 1);
    for (const auto& [range, record] : runs) {
      for (TaskIndex index = range.first; index < range.end; ++index) {
        if (listed == filter.limit) return {std::move(page.tasks), index};
        TaskView task = view(index, record);
        if (!wanted(task.state)) continue;
        if (filter.with_earlier_attempts) add_earlier_attempts(task, page.tasks);
        page.tasks.push_back(std::move(task));
        ++listed;
      }
    }
    if (runs.size() <= filter.limit) return page;
    rest.first = runs.back().range.end;
  }
}

std::optional<Cancellation> TaskViewer::last_cancellation(Phase phase) const {
  std::optional<Cancellation> last;
  for (const auto& [range, each] : cancellations_.spans(range_)) {
    if (!each.by.empty() && (!last || each.at > last->at) && state_.store.tasks.has(job_.id, range, {phase}))
      last = each;
  }
  return last;
}

std::string TaskViewer::threat() const {
  if (const auto cancellation = last_cancellation(Phase::assigned)) return "it was " + describe(*cancellation);
  if (range_ != every_task) return warning_for(range_.first);
  if (warnings_.empty()) return "";
  const auto& [task, warning] = *warnings_.begin();
  return job_.counts.total() == 1 ? warning : fmt::format("task {}: {}", to_string(Reference{job_.id, task}), warning);
}

std::string TaskViewer::warning_for(TaskIndex index) const {
  if (warnings_.empty()) return "";
  const auto found = warnings_.find(state_.scheduler.jobs().at(job_.id).job().gang_of(index).first);
  return found == warnings_.end() ? "" : found->second;
}

void TaskViewer::add_cancellation(TaskView& task) const {
  const Cancellation& cancellation = cancellations_.at(task.index);
  if (cancellation.by.empty() || (task.state != State::cancelled && task.state != State::running)) return;
  task.cancelled_by = cancellation.by;
  task.cause = (task.state == State::running ? "being stopped; " : "") + describe(cancellation);
}

TaskView TaskViewer::view(TaskIndex index, const TaskRecord& record) const {
  TaskView task{.id = to_string(Reference{job_.id, index}), .index = index, .state = state_of(record.phase)};
  const auto last = record.attempts > 0 ? state_.store.history.attempt(job_.id, index, record.attempts) : std::nullopt;
  task.parameters =
      parameters_of(index, last && !has_outlived(task, *last) ? std::optional(last->attempt.id) : std::nullopt);
  const Reservation* open = last ? state_.scheduler.reservations().holding(last->attempt.id) : nullptr;
  if (last && open != nullptr && open->attempts.front().id != last->attempt.id) {
    task.state = State::queued;  // Prefetched, and yet to start.
    return task;
  }
  if (last) add_attempt(task, *last);
  if (open != nullptr) add_reservation(task, *open);
  if (task.state == State::failed && job_.progress.expired) task.cause = expiry;
  if (task.state == State::failed && record.losses >= most_losses && last && last->outcome)
    task.cause = "lost too often, and so given up; the last time, " + last->outcome->detail;
  if (task.state == State::failed && !job_.defect.empty() && (!last || task.exit_code == own_failure))
    task.cause = "the stored job cannot be read" + (in_full_ ? ": " + job_.defect : "");
  if (task.state == State::cancelled && (!last || last->attempt.stopping != StopReason::rank_ended))
    task.cause = "cancelled";
  if (!has_ended(task.state)) task.progress = progress_of(state_, job_.id, index);
  if (task.cause.empty() && last) task.cause = last->reason;
  if (record.phase == Phase::queued) add_holdup(task);
  add_cancellation(task);
  return task;
}

void TaskViewer::add_reservation(TaskView& task, const Reservation& open) const {
  task.started_at = open.since;
  if (state_.scheduler.is_blocked(open.id)) task.cause = "it starts once those evicted for it have gone";
  if (task.cause.empty()) task.cause = warning_for(task.index);
  if (task.cause.empty() && state_.scheduler.tenancy().is_borrower(open)) task.cause = "borrowing";
}

/// A task that has been queued again since its last attempt has a state of its own, and so is listed apart from that.
void TaskViewer::add_earlier_attempts(TaskView& latest, std::vector<TaskView>& views) const {
  for (const AttemptRecord& record : state_.store.history.attempts({job_.id, latest.index}, {}, latest.attempt)) {
    const bool is_last = record.attempt.number == latest.attempt;
    if (is_last && !has_outlived(latest, record)) return;
    const Outcome outcome = record.outcome.value_or(Outcome{});
    const State end = outcome.succeeded()                 ? State::succeeded
                      : outcome.ending == Ending::stopped ? State::cancelled
                                                          : State::failed;
    add_attempt(views.emplace_back(TaskView{.id = latest.id,
                                            .index = latest.index,
                                            .state = end,
                                            .parameters = parameters_of(latest.index, record.attempt.id)}),
                record);
    if (!record.reason.empty()) views.back().cause = record.reason + "; " + views.back().cause;
    if (!is_last) continue;
    latest = {.id = latest.id,
              .index = latest.index,
              .state = latest.state,
              .cause = latest.cause == views.back().cause ? "" : latest.cause,
              .cancelled_by = latest.cancelled_by,
              .progress = latest.progress,
              .parameters = latest.parameters,
              .blocked_by = latest.blocked_by};
  }
}

void TaskViewer::add_attempt(TaskView& task, const AttemptRecord& record) const {
  task.attempt = record.attempt.number;
  task.node = record.node;
  if (record.option) task.option = *record.option + 1;
  task.devices = record.device_ids;
  if (record.used != Used{}) task.used = record.used;
  if (!record.outcome) {
    task.started_at = record.since;
    if (record.attempt.stopping != StopReason::none)
      task.cause = record.attempt.stopping == StopReason::moved ? "being moved" : "being stopped";
    return;
  }
  if (record.outcome->ending != Ending::lost) task.exit_code = record.outcome->exit_code;
  task.cause = cause_of(*record.outcome, record.attempt.stopping, in_full_);
  if (record.outcome->ending == Ending::timed_out && in_full_) {
    if (const std::string source = state_.store.jobs.time_source(job_.id); !source.empty())
      task.cause += fmt::format("; where a job has no 'time', {} sets one", source);
  }
  task.started_at = record.outcome->started_at;
  task.ended_at = record.outcome->ended_at;
}

Variables TaskViewer::parameters_of(TaskIndex index, std::optional<AttemptId> attempt) const {
  return in_full_ ? parameters_.of(index, attempt) : Variables{};
}

/// For a task that is queued.
void TaskViewer::add_holdup(TaskView& task) const {
  const JobTable& jobs = state_.scheduler.jobs();
  const LiveJob* live = jobs.find(job_.id);
  if (live == nullptr) return;
  task.blocked_by = jobs.dependencies().blocker_of(*live, task.index);
  if (task.blocked_by) {
    task.cause = "blocked by " + describe(*task.blocked_by);
  } else if (live->life.tasks().is_behind(TaskTable::Gate::held, task.index)) {
    task.cause = "held";
  } else if (const auto awaited = jobs.dependencies().awaited_by(job_.id, task.index)) {
    task.cause = "it waits for " + describe(*awaited);
  }
}

}  // namespace allot
