#include "server/admission/intake.h"

#include <algorithm>

#include "devices/facts.h"
#include "spec/jobs/job_file.h"
#include "spec/sweeps/sample.h"
#include "spec/sweeps/task_list.h"

namespace allot {

Arrival Intake::examine(Tree document) const {
  JobReading reading = read_job(document);
  Arrival arrival{std::move(reading.job), {.document = std::move(document)}};
  Job& job = arrival.job;
  require_commands(job, {});
  if (!job.notify.empty() && !terms_.objection_to_notify.empty()) reject("{}", terms_.objection_to_notify);
  settle_time(terms_.limits, job, arrival.definition);
  check_within(terms_.limits, job);
  const std::string& user = terms_.user;
  if (terms_.direct_site.empty()) {
    if (!job.inputs.empty() && job.snapshot.empty())
      reject("'inputs' are files on the submitter's machine; submit the job with 'allot submit' or from Python");
    if (keep_fenced(job, accounts_, user)) {
      arrival.warnings.push_back(fmt::format(
          "masks in 'env' are ignored: ask for devices, or have an admin add {} to the server's --unfenced", user));
    }
    if (const auto loss = settle_tenant(job, terms_.tenants, membership_of(accounts_, user)))
      reading.losses.push_back(*loss);
    job = owned_by(accounts_.account_of(user), std::move(job));
  } else {
    const DirectFile found = examine_for(terms_.direct_site, job);
    arrival.warnings = reading.losses = found.losses;
    add_new(arrival.warnings, found.warnings);
  }
  if (!reading.losses.empty() && !terms_.lossy)
    reject("{}\n--lossy runs the job without that", join(reading.losses, "\n"));
  // The tenant is settled once, whatever becomes of its members.
  arrival.definition.document.erase("tenant");
  if (!job.tenant.empty()) arrival.definition.document.add("tenant", Tree::of(job.tenant));
  return arrival;
}

void settle_time(const UserLimits& limits, Job& job, Definition& definition) {
  const std::optional<UserLimits::GivenTime> given = limits.give_time(job);
  if (!given) return;
  definition.document.set("time", Tree::of(fmt::format("{}ms", given->time.count())));
  definition.time_source = given->source;
}

void check_within(const UserLimits& limits, const Job& job) {
  if (const std::string objection = limits.objection_to(job); !objection.empty())
    reject("the job is refused: {}; see 'allot limit list'", objection);
}

/// The command runs on the server's machine, outside any fence. So it is only for those who could run it there anyway.
std::string objection_to_notify(const Accounts& accounts, const Caller& caller, const std::string& user) {
  constexpr auto instead = "; submit the command as a job with --after-any instead";
  if (caller.role != Role::admin && !caller.token.empty())
    return fmt::format("'notify' runs on the server's machine, which a user's token gives no access to{}", instead);
  if (user != accounts.owner && accounts.owner != "root")
    return fmt::format("'notify' cannot run as {}, since the server runs as {}{}", user, accounts.owner, instead);
  return "";
}

std::string direct_site_of(const ServerState& state, const Submission& submission) {
  if (!submission.direct.is_scalar()) return submission.direct.is_null() ? "" : write_json(submission.direct);
  for (const SiteRecord& site : state.store.sites.all()) {
    if (site.name == submission.direct.text() && !site.removed) return write_json(site.document);
  }
  reject("{} is neither a site file nor a site that was added", quote(submission.direct.text()));
}

DirectFile examine_for(const std::string& site, const Job& job) {
  return examine_direct(job, {.site = read_site_for_engine(parse_json(site))});
}

Strings take_lines(Definition& definition, Job& job) {
  if (job.each.empty()) return {};
  Strings pages = ParameterStore::pages_of(definition.document);
  definition.lines = std::ssize(job.each);
  cut_to_sample(definition.document);
  job.each = read_each(*definition.document.find("each"), job);
  return pages;
}

Job job_from(const ServerState& state, const Definition& definition) {
  const SubmissionStore& submissions = state.store.submissions;
  Job job = submissions.direct_site(definition.submission).empty()
                ? job_from(state.accounts, definition.document, submissions.user_of(definition.submission))
                : read_job(definition.document).job;
  if (definition.lines > 0) job.indices = {{0, definition.lines}};
  return job;
}

Job job_from(const Accounts& accounts, const Tree& document, const std::string& user) {
  Job job = read_job(document).job;
  keep_fenced(job, accounts, user);
  return owned_by(accounts.account_of(user), std::move(job));
}

bool keep_fenced(Job& job, const Accounts& accounts, const std::string& user) {
  std::vector<Variables*> envs;
  const auto look_at = [&](std::vector<Invocation>& invocations) {
    for (Invocation& each : invocations) envs.push_back(&each.env);
  };
  look_at(job.each);
  for (Option& option : job.options) {
    for (Group& group : option.groups) look_at(group.steps);
  }
  return keep_fenced(envs, accounts, user);
}

bool keep_fenced(const std::vector<Variables*>& envs, const Accounts& accounts, const std::string& user) {
  const auto is_mask = [](const auto& entry) { return is_mask_variable(entry.first); };
  const auto has_mask = [&](const Variables* env) { return std::ranges::any_of(*env, is_mask); };
  if (std::ranges::none_of(envs, has_mask) || accounts.may_lift_fence(user)) return false;
  for (Variables* env : envs) std::erase_if(*env, is_mask);
  return true;
}

Membership membership_of(const Accounts& accounts, const std::string& user) {
  return [&accounts, user](const Tenant& tenant) { return accounts.is_among(user, tenant.members); };
}

}  // namespace allot
