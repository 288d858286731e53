#include "server/jobs/jobs.h"

#include <algorithm>

#include "launch/launch.h"
#include "model/sweep.h"
#include "os/log.h"
#include "server/admission/intake.h"
#include "server/jobs/prerequisites.h"
#include "server/state/cancellations.h"
#include "server/state/lookup.h"
#include "spec/jobs/job_file.h"
#include "spec/sweeps/task_list.h"
#include "syntax/json.h"

namespace allot {
namespace {

/// Too long to read again for every task.
bool has_long_task_list(const Job& job) {
  constexpr size_t many = 100;
  size_t length = job.indices.size();
  for (const Axis& axis : job.grid) length += axis.values.size();
  return length >= many;
}

}  // namespace

Invocation step_that_fails(const InputError& damage) {
  const std::string script = fmt::format("echo \"allot: the stored job cannot be read: $0\" >&2; exit {}", own_failure);
  return {{"/bin/sh", "-c", script, damage.what()}};
}

Job job_that_fails(Job job, const InputError& damage) {
  job.expand = false;
  for (Option& option : job.options) {
    for (Group& group : option.groups) group.steps = {step_that_fails(damage)};
  }
  return job;
}

void check_right_to_engine(const Caller& caller) {
  if (caller.role != Role::admin) fail("only an admin can start a direct job, since it runs as the server's account");
}

Jobs::Jobs(ServerState& state, LimitTable& limits, std::function<Strings()> hints,
           std::function<std::string(const Job&)> objection_to_time)
    : state_(state), limits_(limits), hints_(std::move(hints)), objection_to_time_(std::move(objection_to_time)) {
  for (const UseRecord& record : state_.store.history.uses()) state_.change().scheduler.restore(record);
  Store& store = state_.change().store;
  store.submissions.remove_incomplete();
  store.parameters.remove_spare_editions();
  SharedContexts contexts;
  for (const JobId id : store.jobs.unfinished()) restore(id, true, contexts);
  for (const SubmissionId submission : store.submissions.in_stage(SubmissionStage::admitting)) {
    for (const JobId id : store.jobs.unrecorded(submission)) restore(id, false, contexts);
    store.submissions.set_stage(submission, SubmissionStage::queued);
  }
  for (const SpeedRecord& record : state_.store.speeds.all()) state_.change().scheduler.restore(record);
  for (const ProgressRecord& record : state_.store.speeds.progress()) state_.change().scheduler.restore(record);
}

void Jobs::restore(JobId id, bool has_state, SharedContexts& contexts) {
  const Store& store = state_.store;
  try {
    const Definition definition = store.jobs.definition(id);
    auto& shared = contexts[definition.submission];
    if (!shared) shared = share(store.submissions.at(definition.submission));
    const Scheduled job = to_schedule(definition, shared->user, !shared->direct_site.empty(),
                                      [&] { return job_from(state_, definition); });
    if (!has_state) return admit(id, job, {job.job, state_.clock.now()}, definition, shared);
    const Progress progress = store.jobs.progress(id);
    admit(id, job, {job.job, progress, store.tasks.table(id)}, definition, shared, true);
  } catch (const InputError& error) {
    log("job {} cannot be read from the store, and fails: {}", to_string(id), error.what());
    state_.change().store.give_up(id, error.what(), state_.clock.now());
  }
}

Jobs::Scheduled Jobs::to_schedule(const Definition& definition, const std::string& user, bool is_direct,
                                  const std::function<Job()>& whole) {
  const auto outline = is_direct || definition.console ? nullptr : outlines_.of(definition.document, user);
  if (outline && !has_long_task_list(*outline)) return {outline, work_of(*outline, definition.document)};
  return {std::make_shared<const Job>(whole())};
}

std::shared_ptr<const Job> Jobs::whole(JobId id) const {
  const Job& scheduled = state_.scheduler.jobs().at(id).job();
  const Origin& its = origin(id);
  if (!its.is_outline) return {std::shared_ptr<void>(), &scheduled};  // Borrowed, not owned.
  try {
    return std::make_shared<const Job>(
        job_from(state_.accounts, state_.store.jobs.definition(id).document, its.shared->user));
  } catch (const InputError& error) {
    return std::make_shared<const Job>(job_that_fails(scheduled, error));
  }
}

Invocation Jobs::line_of(JobId id, TaskIndex task) const {
  const Job& job = state_.scheduler.jobs().at(id).job();
  if (job.each.empty()) return allot::line_of(job, task);
  std::map<TaskIndex, Tree>& page = last_pages_[id];
  if (!page.contains(task)) page = state_.store.parameters.page_with(id, task, state_.store.parameters.edition_of(id));
  if (!page.contains(task)) reject("the line of task {} is missing", task);
  Invocation line = read_line(page.at(task));
  if (direct_site(id).empty()) keep_fenced({&line.env}, state_.accounts, origin(id).shared->user);
  return with_readable_names(std::move(line));
}

/// The variables may be those of another server's task, or of one that has ended.
std::optional<Reference> Jobs::parent_in(const Variables& environment, const std::string& user) const {
  const auto number = [&](std::string_view name) {
    const auto found = environment.find(name);
    return found == environment.end() ? std::nullopt : leading_number(found->second);
  };
  const JobId job{number("ALLOT_JOB").value_or(0)};
  const TaskIndex task = number("ALLOT_TASK").value_or(-1);
  const LiveJob* live = state_.scheduler.jobs().find(job);
  if (live == nullptr || task < 0 || live->life.tasks().at(task).phase != Phase::assigned) return std::nullopt;
  return look_up(state_, {job}).user == user ? std::optional(Reference{job, task}) : std::nullopt;
}

void Jobs::admit(JobId id, const Scheduled& job, LifeCycle life, const Definition& definition,
                 const std::shared_ptr<SharedContext>& shared, bool is_stored) {
  const bool is_direct = !shared->direct_site.empty();
  // A console, or a fence that is lifted, is set up for one job alone.
  const auto is_unfenced = [](const Option& option) { return lifts_masks(option.groups.front()); };
  const bool is_apart = definition.console || std::ranges::any_of(life.job().options, is_unfenced);
  const auto series = is_apart ? nullptr : std::shared_ptr<JobSeries>(shared, &shared->series);
  Origin& its =
      origins_
          .insert_or_assign(
              origins_.end(), id,
              Origin{.shared = shared, .is_outline = job.work.has_value(), .notifies = !life.job().notify.empty()})
          ->second;
  if (definition.console) its.console = std::make_unique<const Console>(*definition.console);
  note_state(its, life.state());
  limits_.of(shared->user);  // So that a change of the entries reaches the owner of a stored job too.
  state_.change().scheduler.admit(
      id, std::move(life),
      {with_fates(state_, definition.prerequisites), is_direct, series, shared->parent, is_stored, job.work});
}

void Jobs::redefine(JobId id, const Definition& definition, const Job& job, bool has_new_parameters) {
  Store& store = state_.change().store;
  const JobDetails before = store.jobs.details(id);
  if (has_new_parameters) store.parameters.keep_for_past_attempts(id, AttemptId{store.next_id()}, before.grid);
  Strings names = parameter_names(definition.document);
  if (!store.parameters.former(id).empty()) add_new(names, before.parameter_names);
  store.jobs.define(id, definition.submission, definition.prerequisites, {definition, job, std::move(names)});
  last_pages_.erase(id);
  origins_.at(id).is_outline = false;
  origins_.at(id).notifies = !job.notify.empty();
}

void Jobs::keep(JobId id) {
  Console console = *origin(id).console;
  console.is_kept = true;
  console.pickup.reset();
  state_.change().store.jobs.put_console(id, console);
  origins_.at(id).console = std::make_unique<const Console>(std::move(console));
}

void Jobs::note_state(Origin& its, State state) {
  if (its.is_queued == (state == State::queued)) return;
  its.is_queued = !its.is_queued;
  queued_[its.shared->user] += its.is_queued ? 1 : -1;
}

void Jobs::check_room_in_queue(const std::string& user, size_t more) const {
  const UserLimits& limits = limits_.of(user);
  const size_t queued = queued_.contains(user) ? queued_.at(user) : 0;
  if (std::cmp_less_equal(queued + more, limits.value_of(Limit::queued).value_or(unlimited))) return;
  fail("{} has {} queued, and {} more would be above {}; see 'allot limit list'", user, counted(queued, "job"), more,
       limits.describe(Limit::queued));
}

std::string Jobs::describe_misfit(const Job& job) const {
  if (const std::string objection = objection_to_time_(job); !objection.empty()) return ": " + objection;
  const auto as_line = [](const std::string& hint) { return "\n  note: " + hint; };
  return describe_in_full(state_.scheduler.survey(job)) + join(hints_(), "", as_line);
}

void Jobs::cancel(const Caller& caller, const Reference& target, const std::string& reason) {
  constexpr size_t longest_reason = 500;
  if (reason.size() > longest_reason || printable(reason) != reason)
    reject("a reason is one line of at most {} bytes, without control characters", longest_reason);
  const bool is_news = !reason.empty() || caller.user != look_up(state_, target).user;
  cancel(target, {is_news ? caller.user : "", reason});
}

void Jobs::cancel(const Reference& target, Cancellation cancellation) {
  look_up(state_, target);
  if (state_.scheduler.jobs().find(target.job) == nullptr) return;
  cancellation.at = state_.clock.now();
  if (!cancellation.by.empty()) record_cancellation(state_, target, cancellation);
  state_.change().scheduler.cancel(target.job, target.tasks());
}

/// Whoever makes a job's tasks run again must still be one who could submit it.
void Jobs::check_right_to_run(const Caller& caller, const JobRecord& record, const std::string& direct_site) const {
  if (!direct_site.empty()) return check_right_to_engine(caller);
  if (Job asking{.tenant = record.tenant}; !record.tenant.empty())
    settle_tenant(asking, state_.scheduler.tenancy().tenants(), membership_of(state_.accounts, record.user));
}

void Jobs::hold(const Reference& target, bool is_held) {
  constexpr size_t most_held_ranges = 1000;
  look_up(state_, target);
  const LiveJob* live = state_.scheduler.jobs().find(target.job);
  if (live == nullptr) fail("job {} has ended", to_string(target.job));
  if (target.task && is_held && live->life.progress().holdup->held.size() >= most_held_ranges)
    fail("a job can have at most {} separate ranges of tasks held", most_held_ranges);
  state_.change().scheduler.hold(target.job, target.tasks(), is_held);
}

void Jobs::scale(const Caller& caller, JobId id, TaskIndex replicas) {
  const JobRecord record = look_up(state_, {id});
  check_right_to_run(caller, record, direct_site(id));
  const LiveJob* live = state_.scheduler.jobs().find(id);
  if (replicas < 0 || replicas > most_tasks) reject("a service may have from 0 to {} tasks", most_tasks);
  if (live == nullptr || record.progress.cancelled)
    fail("job {} has ended; 'allot retry' starts it again", to_string(id));
  const Job& job = live->job();
  if (!job.service) fail("job {} is not a service; only a job with 'restart: always' can be scaled", to_string(id));
  if (is_sweep(job))
    fail("the tasks of job {} are set by 'each' or 'grid'; write a service with 'replicas'", to_string(id));
  if (!job.can_replicate()) fail("job {} cannot be scaled, since its options differ in ranks", to_string(id));
  if (replicas * job.width() > most_tasks) reject("a service may have at most {} tasks", most_tasks);
  // A service that is over a limit which came later can still shrink.
  const TaskCounts counts = live->counts();
  if (replicas * job.width() > counts.queued + counts.running) check_within(limits_.refresh(record.user), job);
  state_.change().scheduler.scale(id, replicas);
  clear_cancellations_of_queued(state_, id);
}

}  // namespace allot
