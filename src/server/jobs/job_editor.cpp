#include "server/jobs/job_editor.h"

#include <algorithm>

#include "server/admission/intake.h"
#include "server/admission/pipeline.h"
#include "server/jobs/new_lines.h"
#include "server/jobs/prerequisites.h"
#include "server/state/cancellations.h"
#include "server/state/lookup.h"
#include "spec/jobs/begin.h"
#include "spec/jobs/job_file.h"
#include "syntax/json.h"

namespace allot {
namespace {

bool has_tasks_under_way(const LiveJob& live) {
  return !live.reservations.empty() || live.prefetched_in || !live.elsewhere->empty();
}

bool has_parameters(const Tree& changes) {
  return std::ranges::any_of(changes.entries(),
                             [](const Tree& entry) { return entry.key() == "each" || entry.key() == "grid"; });
}

/// In an update, "+2h" is added to the present time limit, and a delay in `begin` counts from now.
Tree absolute_changes(const ChangeRequest& request, const Job& job, Time now) {
  Tree changes = request.changes;
  if (Tree* time = changes.find("time"); time != nullptr && time->text().starts_with('+')) {
    const std::optional<Duration> present =
        request.time_before ? request.time_before : std::ranges::max(job.options, {}, &Option::time).time;
    if (!present) reject("the job has no time limit to add to");
    changes.set("time", Tree::of(fmt::format("{}ms", (*present + parse_duration(time->text().substr(1))).count())));
  }
  if (const Tree* begin = changes.find("begin")) {
    const auto [at, delay] = parse_begin(begin->text());
    changes.set("begin", Tree::of(format_time(at == Time{} ? now + delay : at)));
  }
  return changes;
}

}  // namespace

void JobEditor::retry(const Reference& target, Tree changes) {
  change_with_lines(state_, pace_, target.job, changes, [&](Lines lines) { retry_now(target, changes, lines); });
}

void JobEditor::update(const Reference& target, ChangeRequest request) {
  change_with_lines(state_, pace_, target.job, request.changes,
                    [&](Lines lines) { update_now(target, request, lines); });
}

JobEditor::Revision JobEditor::revise(const JobRecord& record, const Tree& changes, Lines lines,
                                      std::string_view command) {
  for (const auto* key : {"tenant", "borrow", "inputs", "snapshot"}) {
    if (changes.find(key) != nullptr) reject("{} cannot change '{}'; submit a new job", command, key);
  }
  if (const std::string objection = objection_to_notify(state_.accounts, caller_, record.user);
      !objection.empty() && changes.find("notify") != nullptr)
    reject("{}", objection);
  Definition definition = state_.store.jobs.definition(record.id);
  const std::string site = state_.store.submissions.direct_site(definition.submission);
  jobs_.check_right_to_run(caller_, record, site);

  const auto losses = [&] {
    JobReading reading = read_job(definition.document);
    return site.empty() ? reading.losses : examine_for(site, reading.job).losses;
  };
  const auto before = std::make_shared<const Job>(job_from(state_, definition));
  const Strings accepted = losses();
  // A time that a limit gave is settled anew, unless tasks still run with it.
  const LiveJob* live = state_.scheduler.jobs().find(record.id);
  if (!definition.time_source.empty() && (live == nullptr || live->reservations.empty()))
    definition.document.erase("time");
  if (definition.document.find("time") == nullptr || changes.find("time") != nullptr) definition.time_source.clear();
  if (lines) definition.lines = *lines;
  if (!changes.entries().empty()) state_.store.require_room(std::ssize(write_json(changes)));
  definition.document = with_flags(std::move(definition.document), changes);
  const UserLimits& limits = jobs_.limits().refresh(record.user);
  const auto job = std::make_shared<Job>(job_from(state_, definition));
  settle_time(limits, *job, definition);
  require_commands(*job, {});
  check_within(limits, *job);
  for (const std::string& loss : losses()) {
    if (std::ranges::count(accepted, loss) == 0) reject("{}", loss);
  }
  if (job->gang != before->gang || job->indices != before->indices || job->gangs != before->gangs)
    reject("{} cannot change which tasks {} has; submit a new job", command, to_string(record.id));
  return {std::move(definition), before, job};
}

void JobEditor::retry_now(const Reference& target, const Tree& changes, Lines lines) {
  for (const std::string_view key : after_keys) {
    if (changes.find(key) != nullptr)
      reject("a retry cannot change '{}'; 'allot update' can, once the job waits again", key);
  }
  const JobRecord record = look_up(state_, target);
  auto [definition, before, job] = revise(record, changes, lines, "a retry");
  const LiveJob* live = state_.scheduler.jobs().find(target.job);
  const std::string id = to_string(target);
  if (!state_.store.tasks.has(target.job, target.tasks(), {Phase::failed, Phase::cancelled})) {
    const std::optional<Reference> root = blocker_of(state_, target);
    fail("nothing of {} has failed or was cancelled{}", id,
         root ? fmt::format("; it is blocked by {}, so retry that", to_string(*root)) : "");
  }
  if (live != nullptr && job->gang) fail("the ranks of {} start together, and some have not ended yet", id);
  if (live != nullptr && (live->direct || !live->reservations.empty()) && !changes.entries().empty()) {
    fail("{} cannot be changed while some of its tasks run; wait for it or cancel it first", to_string(target.job));
  }

  if (live == nullptr) {
    jobs_.check_room_in_queue(record.user, 1);
    definition.console.reset();
    Progress progress = record.progress;
    progress.eligible_at.reset();  // So that what it runs after counts again.
    jobs_.admit(target.job, {before}, {before, progress, state_.store.tasks.table(target.job)}, definition,
                jobs_.share(state_.store.submissions.at(definition.submission)));
  }
  jobs_.note_named(target.job);
  jobs_.redefine(target.job, definition, *job, has_parameters(changes));
  state_.change().scheduler.retry(target.job, target.tasks(), job, state_.clock.now());
  clear_cancellations_of_queued(state_, target.job);
}

void JobEditor::update_now(const Reference& target, const ChangeRequest& request, Lines lines) {
  const JobRecord record = look_up(state_, target);
  const std::string id = to_string(record.id);
  const LiveJob* live = state_.scheduler.jobs().find(record.id);
  if (target.task) reject("the tasks of a job share their keys, so update the whole job {}", id);
  if (request.changes.entries().empty()) reject("there is nothing to change");
  if (live == nullptr) fail("job {0} has ended; 'allot retry {0}' takes the same changes", id);
  if (live->direct) fail("job {} was handed to another scheduler; cancel it, and retry it with the changes", id);
  const Tree changes = absolute_changes(request, live->job(), state_.clock.now());
  Revision revision = revise(record, changes, lines, "an update");
  const Job& job = *revision.after;
  if (job.width() != live->job().width() || job.service != live->job().service)
    reject("an update cannot change which tasks {} has; submit a new job", id);
  if (has_tasks_under_way(*live)) check_running(record, *live, job, changes);
  if (!jobs_.could_ever_fit(job) && jobs_.could_ever_fit(live->job()))
    fail("nothing known could ever fit job {} so, and it stays as it was{}", id, jobs_.describe_misfit(job));

  const auto prerequisites = changed_prerequisites(record.id, revision, changes);
  if (prerequisites) revision.definition.prerequisites = *prerequisites;
  jobs_.redefine(record.id, revision.definition, *revision.after, has_parameters(changes));
  state_.change().scheduler.update(record.id, revision.after,
                                   prerequisites ? std::optional(with_fates(state_, *prerequisites)) : std::nullopt,
                                   state_.clock.now());
}

void JobEditor::check_running(const JobRecord& record, const LiveJob& live, const Job& changed,
                              const Tree& changes) const {
  const std::string id = to_string(record.id);
  const Strings free_keys{"time", "max_running", "priority", "retries", "notify", "name"};
  for (const Tree& change : changes.entries()) {
    if (std::ranges::count(free_keys, change.key()) > 0) continue;
    fail(
        "{1} cannot change while job {0} runs, as time, max_running, priority, retries and notify can; "
        "'allot hold {0}' lets its running tasks end first",
        id, quote(change.key()));
  }
  for (const ReservationId each : live.reservations) {
    const Reservation& reservation = state_.scheduler.reservations().at(each);
    const std::optional<Duration> time = changed.options.at(reservation.option).time;
    if (time == reservation.time) continue;
    if (const Duration run = state_.clock.now() - reservation.since; time && *time <= run)
      fail("job {} has run for {} already, and a time limit counts from the start; '+{}' adds to it", id,
           format_duration(run), format_duration(*time));
    const bool is_longer = time.value_or(Duration::max()) > reservation.time.value_or(Duration::max());
    for (const JobId passed : reservation.backfilled_before) {
      const LiveJob* other = state_.scheduler.jobs().find(passed);
      if (is_longer && other != nullptr && other->waits_for_room && other->job().owner != reservation.user &&
          caller_.role != Role::admin)
        fail(
            "job {} started ahead of job {} since it would end in time; only an admin can give it longer while that "
            "waits",
            id, to_string(passed));
    }
  }
}

/// Each key that is given replaces those of its own kind.
std::optional<std::vector<Prerequisite>> JobEditor::changed_prerequisites(JobId id, const Revision& revision,
                                                                          const Tree& changes) const {
  const auto is_changed = [&](After condition) {
    return std::ranges::count(changes.entries(), Dependency{"", condition}.key(), &Tree::key) > 0;
  };
  if (std::ranges::none_of(std::array{After::success, After::any, After::failure, After::each}, is_changed))
    return std::nullopt;
  std::vector<Prerequisite> all = revision.definition.prerequisites;
  std::erase_if(all, [&](const Prerequisite& each) { return is_changed(each.condition); });
  for (const Dependency& dependency : revision.after->after) {
    if (!is_changed(dependency.condition)) continue;
    const std::optional<Prerequisite> found = find_prerequisite(state_, caller_.user, dependency, *revision.after);
    if (!found) reject_unknown(dependency);
    jobs_.note_named(found->on.job);
    all.push_back(*found);
  }
  check_for_cycle(state_, id, all);
  return all;
}

}  // namespace allot
