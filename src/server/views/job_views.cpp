#include "server/views/job_views.h"

#include <algorithm>

#include "model/shell.h"
#include "server/admission/intake.h"
#include "server/state/cancellations.h"
#include "server/state/lookup.h"
#include "server/views/progress_views.h"
#include "server/views/use_views.h"
#include "spec/jobs/job_file.h"

namespace allot {
namespace {

constexpr size_t sample_size = 8;

std::vector<PortView> ports_of(const ServerState& state, const Reference& reference) {
  const LiveJob* live = state.scheduler.jobs().find(reference.job);
  std::vector<PortView> ports;
  if (live == nullptr || live->job().ports.empty()) return ports;
  for (const ReservationId id : live->reservations) {
    const Reservation& reservation = state.scheduler.reservations().at(id);
    if (reservation.attempts.empty()) continue;
    const Reference task{reference.job, reservation.attempts.front().task};
    if (!reference.tasks().contains(reservation.attempts.front().task)) continue;
    const std::vector<int> numbers = state.store.history.ports(id);
    for (size_t i = 0; i < std::min(numbers.size(), live->job().ports.size()); ++i) {
      ports.push_back({to_string(task), live->job().ports[i],
                       state.scheduler.fleet().node(reservation.allocation.node).address, numbers[i]});
    }
  }
  return ports;
}

TaskCounts count_of(State state) {
  const auto one_if = [&](State other) { return state == other ? 1 : 0; };
  return {one_if(State::queued), one_if(State::running), one_if(State::succeeded), one_if(State::failed),
          one_if(State::cancelled)};
}

State state_of(const TaskCounts& counts) {
  if (counts.ended() < counts.total()) return counts.running > 0 ? State::running : State::queued;
  return counts.failed > 0 ? State::failed : counts.cancelled > 0 ? State::cancelled : State::succeeded;
}

/// Up to a few, with failed and running ones first.
std::vector<TaskView> sample_of(const TaskViewer& tasks, std::int64_t total) {
  std::vector<TaskView> sample;
  for (const State each : {State::failed, State::running, State::cancelled, State::succeeded, State::queued}) {
    if (std::ssize(sample) == total) break;
    std::ranges::move(tasks.list({.states = {each}, .limit = sample_size - sample.size()}).tasks,
                      std::back_inserter(sample));
  }
  // The first failure is the likeliest cause, as ranks drag one another down.
  const auto others = std::ranges::find_if(sample, [](const TaskView& task) { return task.state != State::failed; });
  std::ranges::stable_sort(sample.begin(), others, {}, &TaskView::ended_at);
  return sample;
}

void set_run_time(JobView& view, Time now) {
  if (view.started_at) view.run_time = std::max(view.ended_at.value_or(now) - *view.started_at, Duration{});
}

/// Makes the status of a job into that of some of its tasks, whose counts and sample it has already.
void narrow(JobStatus& status, const ServerState& state, const Reference& reference, bool has_more_tasks) {
  status.id = to_string(reference);
  status.blocked_by = blocker_of(state, reference);
  const TaskView one = reference.is_one_task() ? status.sample.front() : TaskView{};
  if (reference.is_one_task()) status.tasks = count_of(one.state);
  status.state = state_of(status.tasks);
  status.started_at = one.state == State::queued ? std::nullopt : one.started_at;
  status.ended_at = one.ended_at;
  status.run_time.reset();
  set_run_time(status, state.clock.now());
  status.progress = one.progress;
  status.held = status.held && std::ranges::count(status.sample, "held", &TaskView::cause) > 0;
  // The estimate is for the job's next task, which this need not be.
  if (has_more_tasks) status.starts_at.reset();
  if (status.state != State::queued) status.position.reset();
  status.start_is_guess = status.start_is_guess && status.starts_at;
}

void add_details(JobStatus& status, const ServerState& state, const TaskViewer& tasks, const Caller& viewer) {
  const JobId id = tasks.job().id;
  const LiveJob* live = state.scheduler.jobs().find(id);
  status.time_limit =
      live == nullptr ? tasks.details().time : std::ranges::max(live->job().options, {}, &Option::time).time;
  if (live != nullptr) status.port_names = live->job().ports;
  status.after = state.store.jobs.prerequisites(id).value_or(std::vector<Prerequisite>{});
  status.gang = tasks.details().gang;
  status.notice = state.logs.notice_for(id);
  if (!viewer.may_act_for(status.user) || !tasks.job().defect.empty()) return;
  const Context context = state.store.submissions.bare_context(state.store.jobs.submission_of(id));
  status.directory =
      tasks.details().workdir.empty() ? Path(context.directory) : Path(context.directory) / tasks.details().workdir;
  status.commit = context.commit;
  status.parameter_names = tasks.details().parameter_names;
  if (status.tasks.total() == 1 && !status.sample.empty()) status.parameters = status.sample.front().parameters;
  if (const auto problem = state.store.notifications.problem_of(id))
    status.notice += fmt::format("{}its notify command failed: {}", status.notice.empty() ? "" : "; ", *problem);
}

std::string reason_for_end(const JobStatus& status, const Progress& progress,
                           const std::optional<Cancellation>& cancellation) {
  if (status.state == State::succeeded) return "";
  if (const auto& other = progress.holdup->skipped_for)
    return fmt::format("cancelled, since it was only for a failure, and {} had none", describe(*other));
  if (status.state == State::cancelled || status.sample.empty()) return describe(cancellation.value_or(Cancellation{}));
  const TaskView& first = status.sample.front();
  if (status.tasks.total() == 1 || progress.expired) return first.cause;
  return fmt::format("{} of {} tasks failed; {}: {}{}", status.tasks.failed, status.tasks.total(), first.id,
                     first.cause,
                     cancellation || (progress.cancelled && status.tasks.cancelled > 0)
                         ? "; others were " + describe(cancellation.value_or(Cancellation{}))
                         : "");
}

}  // namespace

JobView view_of(const JobRecord& record, const Caller& viewer) {
  const Strings command = viewer.may_act_for(record.user) ? unwrapped(record.command) : Strings{};
  return {.id = to_string(record.id),
          .name = record.name.empty() ? default_name(command) : record.name,
          .state = record.state,
          .tasks = record.counts,
          .options = record.options,
          .command = command,
          .priority = record.priority,
          .submitted_at = record.progress.submitted_at,
          .ended_at = record.ended_at,
          .user = record.user,
          .tenant = record.tenant,
          .held = !has_ended(record.state) && !record.progress.holdup->held.empty(),
          .blocked_by = record.progress.holdup->blocked_by,
          .skipped = record.progress.holdup->skipped_for.has_value(),
          .cancelled = record.progress.cancelled};
}

/// A job of one task or gang has a start only while that runs, and once it has ended.
std::optional<Time> JobViews::start_of(const JobRecord& record) const {
  const LiveJob* live = state_.scheduler.jobs().find(record.id);
  const bool is_single = live != nullptr && record.counts.total() == live->job().width();
  if (record.progress.started_at != Time{} && !is_single) return record.progress.started_at;
  if (live == nullptr) return std::nullopt;
  if (!live->reservations.empty()) return state_.scheduler.reservations().at(*live->reservations.begin()).since;
  const auto elsewhere = live->elsewhere->empty()
                             ? std::nullopt
                             : state_.store.history.attempt(record.id, live->elsewhere->begin()->second.front().id);
  return elsewhere ? std::optional(elsewhere->since) : std::nullopt;
}

JobView JobViews::summary_of(const JobRecord& record, const Caller& viewer) const {
  JobView view = view_of(record, viewer);
  view.progress = progress_of(state_, record.id);
  view.started_at = start_of(record);
  set_run_time(view, state_.clock.now());
  const LiveJob* live = state_.scheduler.jobs().find(record.id);
  if (live != nullptr && live->life.begins_at() > state_.clock.now()) view.begins_at = live->life.begins_at();
  if (const auto prospect = state_.scheduler.prospect_of(record.id, state_.clock.now())) {
    view.position = prospect->position;
    if (prospect->start) view.starts_at = prospect->start->at;
    view.start_is_guess = prospect->start && prospect->start->is_guess;
  }
  return view;
}

JobStatus JobViews::status_of(const Reference& reference, const Caller& viewer) const {
  const TaskViewer tasks(state_, reference, viewer, warnings_(reference.job));
  JobStatus status{summary_of(tasks.job(), viewer)};
  if (reference.task) status.tasks = counts_of(state_, reference.job, reference.tasks());
  status.sample = sample_of(tasks, status.tasks.total());
  if (reference.task) narrow(status, state_, reference, tasks.job().counts.total() > 1);
  status.ports = ports_of(state_, reference);
  add_details(status, state_, tasks, viewer);
  add_use(status, state_, tasks.job(), reference);
  if (has_ended(status.state))
    status.reason = reason_for_end(status, tasks.job().progress, tasks.last_cancellation(Phase::cancelled));
  if (status.state == State::running) status.reason = tasks.threat();
  if (status.state == State::queued) status.reason = explain_wait(reference, viewer, false).summary;
  return status;
}

WhyView JobViews::why_of(const Reference& reference, const Caller& viewer) const {
  const JobStatus status = status_of(reference, viewer);
  WhyView why{status, status.id, status.name, status.state, status.reason};
  if (status.tasks.queued > 0 || status.state == State::queued) {
    Explanation explanation = explain_wait(reference, viewer, true);
    why.summary = std::move(explanation.summary);
    why.options = std::move(explanation.options);
  } else if (status.state == State::failed && look_up(state_, reference).progress.expired) {
    why.options = state_.scheduler.survey(job_from(state_, state_.store.jobs.definition(reference.job)));
  } else if (why.summary.empty() && !status.sample.empty()) {
    const TaskView& task = status.sample.front();
    why.summary =
        fmt::format("nothing waits; {} got {} on {}", task.id,
                    task.option ? fmt::format("option {}", *task.option) : "an option", task.node.value_or(""));
    if (!task.cause.empty() && task.state == State::running) why.summary += "; " + task.cause;
    const LiveJob* live = state_.scheduler.jobs().find(reference.job);
    const bool is_followed = live != nullptr && live->direct && viewer.may_act_for(status.user);
    if (const std::string trouble = is_followed ? explain_sites_(reference.job) : ""; !trouble.empty())
      why.summary = fmt::format("{} was last seen running on {}; {}", task.id, task.node.value_or(""), trouble);
  }
  return why;
}

TaskPage JobViews::list_tasks(const Reference& reference, const Caller& viewer, const TaskFilter& filter) const {
  return TaskViewer(state_, reference, viewer, warnings_(reference.job)).list(filter);
}

/// "it runs after job 2, which failed (train: exit code 1); ..."
std::string JobViews::explain_block(const Reference& root, const Caller& viewer) const {
  // A job that others run after is not pruned.
  const JobStatus status = status_of(root, viewer);
  const bool has_failed = status.state == State::failed;
  const std::string remedy = viewer.may_act_for(status.user)
                                 ? fmt::format("'allot retry {}' gives that another chance", to_string(root))
                                 : fmt::format("only {} or an admin can retry that", status.user);
  return fmt::format("it runs after {}, which {} ({}{}); {}", describe(root), has_failed ? "failed" : "was cancelled",
                     status.name, has_failed ? ": " + status.reason : "", remedy);
}

Explanation JobViews::explain_wait(const Reference& reference, const Caller& viewer, bool with_options) const {
  const JobId id = reference.job;
  const LiveJob& live = state_.scheduler.jobs().at(id);
  if (const auto root = blocker_of(state_, reference)) return {explain_block(*root, viewer)};
  if (const TaskIndex task = reference.tasks().first; reference.task && !live.life.tasks().is_ready(task)) {
    if (live.life.tasks().is_behind(TaskTable::Gate::held, task))
      return {fmt::format("it is held; 'allot release {}' lets it start", to_string(reference))};
    if (const auto awaited = state_.scheduler.jobs().dependencies().awaited_by(id, task))
      return {fmt::format("it waits for {} to succeed", describe(*awaited))};
  }
  const bool in_full = viewer.may_act_for(look_up(state_, {id}).user);
  Diagnosis diagnosis = state_.scheduler.diagnose(id, state_.clock.now(), with_options);
  std::string summary = summarise(diagnosis);
  if (std::holds_alternative<waiting::ForEver>(diagnosis.reason) && !diagnosis.options.empty())
    add_new(diagnosis.options.back().help, hints_());
  if (in_full && !live.exclusions.empty()) summary += "; " + live.exclusions.reason();
  // What an engine says of a direct job may quote its command.
  if (const std::string sites = in_full || !live.direct ? explain_sites_(id) : ""; !sites.empty())
    summary = std::holds_alternative<waiting::ForRoom>(diagnosis.reason) ? sites : summary + "; " + sites;
  return {std::move(summary), std::move(diagnosis.options)};
}

}  // namespace allot
