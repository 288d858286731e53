#include "server/api.h"

#include <algorithm>
#include <array>

#include "server/call.h"
#include "server/job_views.h"
#include "server/plan.h"
#include "server/usage.h"
#include "spec/job_file.h"
#include "syntax/json.h"

namespace allot {
namespace {

constexpr std::int64_t default_page = 1000;
constexpr std::int64_t longest_page = 10'000;
constexpr Duration longest_wait = std::chrono::minutes(1);

/// Turns what `work` throws at bad input, or at what cannot be done, into an answer.
template <class Work>
void or_refuse(const Responder& respond, Work work) {
  try {
    work();
  } catch (const NotFound& error) {
    respond(json(Problem{error.what()}, HttpStatus::not_found));
  } catch (const InputError& error) {
    respond(json(Problem{error.what()}, HttpStatus::bad_request));
  } catch (const Failure& failure) {
    respond(json(Problem{failure.what()}, HttpStatus::conflict));
  }
}

/// A command line may hold a secret.
template <class View>
View as_seen_by(const Caller& caller, View job) {
  if (!caller.may_act_for(job.user)) job.command.clear();
  return job;
}

void get_server(const Call& call) { call.respond(json(status_of(call.server, call.identity))); }

void resume_server(const Call& call) {
  call.server.resume();
  get_server(call);
}

void stop_server(const Call& call) {
  call.server.stop([respond = call.respond] { respond(json(Tree::map())); });
}

void step_aside(const Call& call) {
  call.respond(json(Tree::map()));
  call.server.step_aside();
}

void submit(const Call& call) {
  const Receipt receipt = call.server.jobs().submit(call.caller, call.body<Submission>());
  call.server.resume();
  call.server.settle();
  call.respond(json(receipt));
}

void list_jobs(const Call& call) {
  JobPage page;
  for (const JobRecord& record :
       call.state().store.jobs(JobId{call.number("before", any_number)}, call.states(), call.limit())) {
    page.jobs.push_back(as_seen_by(call.caller, view_of(record)));
  }
  call.respond(json(page));
}

void get_job(const Call& call) {
  const Duration patience = call.parameter("wait").empty() ? Duration{} : parse_duration(call.parameter("wait"));
  call.server.waiters().add(
      call.reference(), std::min(patience, longest_wait),
      [&server = call.server, reference = call.reference(), caller = call.caller, respond = call.respond] {
        server.settle();
        or_refuse(respond, [&] { respond(json(as_seen_by(caller, status_of(server.state(), reference)))); });
      });
}

void get_tasks(const Call& call) {
  call.respond(
      json(list_tasks(call.state(), call.reference(),
                      {call.states(), call.number("from", 0), call.limit(), call.parameter("attempts") == "all"})));
}

void get_why(const Call& call) { call.respond(json(why_of(call.state(), call.reference()))); }

void get_attempts(const Call& call) {
  look_up(call.state(), call.reference());
  AttemptPage page;
  for (const AttemptRecord& record :
       call.state().store.attempts(call.reference(), AttemptId{call.number("after", 0)}, call.limit())) {
    page.attempts.push_back(
        {record.attempt.id, record.attempt.task, record.attempt.number, record.outcome.has_value()});
  }
  call.respond(json(page));
}

void get_log(const Call& call) {
  const JobId job = look_up(call.state(), call.reference()).id;
  const AttemptId attempt{parse_integer(call.wildcards.back(), 0, any_number)};
  const std::string channel = call.parameter("channel");
  Logs::Excerpt excerpt =
      call.state().logs.read(job, attempt, call.number("from", 0),
                             channel.empty() ? std::nullopt : std::optional(enum_named<Channel>(channel)));
  const auto record = call.state().store.attempt(job, attempt);
  const bool open = record && !record->outcome;
  call.respond({.headers = {{"content-type", "application/octet-stream"},
                            {"allot-next", std::to_string(excerpt.next)},
                            {"allot-more", excerpt.more ? "true" : "false"},
                            {"allot-ended", open ? "false" : "true"}},
                .body = std::move(excerpt.bytes)});
}

void cancel(const Call& call) {
  call.server.jobs().cancel(call.reference());
  call.respond_settled();
}

void retry(const Call& call) {
  call.server.jobs().retry(call.reference(), call.body<RetryRequest>().changes);
  call.server.resume();
  call.respond_settled();
}

void scale(const Call& call) {
  const std::optional<TaskIndex> tasks = call.body<ScaleRequest>().tasks;
  if (!tasks || call.reference().task) reject("scaling takes a job's id, and a number of 'tasks'");
  call.server.jobs().scale(call.reference().job, *tasks);
  call.server.resume();
  call.respond_settled();
}

void plan(const Call& call) {
  auto request = call.body<PlanRequest>();
  std::vector<Job> jobs;
  for (const JobDocument& document : request.jobs) jobs.push_back(read_job(document.job).job);
  const Settings& settings = call.state().settings;
  std::ranges::copy(settings.device_env, std::back_inserter(request.device_env));
  call.respond(json(plan_jobs(call.state().scheduler, call.state().clock.now(), std::move(jobs),
                              {request.device_env, settings.mask_by_id},
                              {call.state().account_of(call.caller.user), membership_of(call.caller.user)})));
}

void run(const Call& call) {
  if (auto link = call.upgrade()) call.server.attachments().add(std::move(link), call.caller);
}

void get_usage(const Call& call) {
  const Time now = call.state().clock.now();
  const std::string last = call.parameter("last");
  call.respond(json(usage_between(call.state(), last.empty() ? Time{} : now - parse_duration(last), now)));
}

std::vector<Route> all_routes() {
  std::vector<Route> routes{
      {"GET", "server", get_server, Role::user},
      {"POST", "server/resume", resume_server, Role::user},
      {"POST", "server/stop", stop_server},
      {"POST", "server/step-aside", step_aside},
      {"POST", "jobs", submit, Role::user},
      {"GET", "jobs", list_jobs, Role::user},
      {"GET", "jobs/*", get_job, Role::user},
      {"GET", "jobs/*/tasks", get_tasks, Role::user},
      {"GET", "jobs/*/why", get_why, Role::user},
      {"GET", "jobs/*/attempts", get_attempts, Role::user, true},
      {"GET", "jobs/*/attempts/*/log", get_log, Role::user, true},
      {"POST", "jobs/*/cancel", cancel, Role::user, true},
      {"POST", "jobs/*/retry", retry, Role::user, true},
      {"POST", "jobs/*/scale", scale, Role::user, true},
      {"POST", "plan", plan, Role::user},
      {"GET", "usage", get_usage, Role::user},
      {"GET", "run", run, Role::user},
  };
  std::ranges::copy(fleet_routes(), std::back_inserter(routes));
  return routes;
}

/// Empty if the caller may take the route.
std::string objection_to(const Call& call, const Route& route) {
  if (!call.caller.may_act_as(route.role))
    return call.caller.role == Role::agent ? "an agent's token can only join nodes"
                                           : fmt::format("only an admin can do that, and {} is none", call.caller.user);
  if (!route.for_owner) return "";
  const JobRecord job = look_up(call.state(), {call.reference().job});
  return call.caller.may_act_for(job.user) ? "" : fmt::format("job {} is {}'s", to_string(job.id), job.user);
}

/// The segments that stand where the pattern has a star, if the path fits it.
std::optional<Strings> match(std::string_view pattern, const Strings& path) {
  const Strings expected = split(fmt::format("api/v1/{}", pattern), "/");
  if (expected.size() != path.size()) return std::nullopt;
  Strings wildcards;
  for (size_t i = 0; i < path.size(); ++i) {
    if (expected[i] == "*") wildcards.push_back(path[i]);
    if (expected[i] != "*" && expected[i] != path[i]) return std::nullopt;
  }
  return wildcards;
}

}  // namespace

std::string Call::parameter(std::string_view name) const {
  const auto found = target.query.find(name);
  return found == target.query.end() ? "" : found->second;
}

std::int64_t Call::number(std::string_view name, std::int64_t otherwise, std::int64_t most) const {
  const std::string text = parameter(name);
  return text.empty() ? otherwise
                      : located(Location::in(std::string(name)), [&] { return parse_integer(text, 0, most); });
}

size_t Call::limit() const { return number("limit", default_page, longest_page); }

std::vector<State> Call::states() const {
  std::vector<State> named;
  for (const std::string& name : split(parameter("state"), ",")) named.push_back(enum_named<State>(name));
  return named;
}

void Call::respond_settled() const {
  server.settle();
  respond(json(status_of(state(), {reference().job})));
}

std::unique_ptr<Link> Call::upgrade(Variables headers) const {
  if (request.header("upgrade") == link_protocol) return respond.upgrade(link_protocol, std::move(headers));
  const std::string error = fmt::format(
      "the server is allot {}, which speaks {} and not {}; upgrade the older of the two, and run 'allot server "
      "restart' if that is the server",
      ALLOT_VERSION, link_protocol, quote(request.header("upgrade")));
  respond(json(Problem{error}, HttpStatus::upgrade_required));
  return nullptr;
}

ServerStatus status_of(const Server& server, const Identity& identity) {
  ServerStatus status = server.status();
  status.pid = identity.pid;
  status.url = identity.url;
  status.socket = identity.socket;
  status.fingerprint = identity.fingerprint;
  status.join = identity.join;
  return status;
}

void answer(Server& server, const Identity& identity, const std::optional<Caller>& caller, const HttpMessage& request,
            const Responder& respond) {
  static const std::vector<Route> routes = all_routes();
  if (!caller) {
    HttpMessage refusal = json(Problem{request.header("authorization").empty()
                                           ? "this needs a token, in ALLOT_TOKEN; 'allot token create' makes one"
                                           : "the token is not known, or was revoked"},
                               HttpStatus::unauthorized);
    refusal.headers["www-authenticate"] = "Bearer";
    return respond(refusal);
  }
  server.settle();  // So that the store and the scheduler agree, and nothing is shown that could yet be lost.
  server.note_use();
  Call call{server, identity, *caller, request, respond, parse_target(request.target)};
  HttpStatus refusal = HttpStatus::not_found;
  for (const Route& route : routes) {
    std::optional<Strings> wildcards = match(route.pattern, call.target.path);
    if (wildcards) refusal = HttpStatus::method_not_allowed;
    if (!wildcards || route.method != request.method) continue;
    call.wildcards = std::move(*wildcards);
    return or_refuse(respond, [&] {
      const std::string objection = objection_to(call, route);
      objection.empty() ? route.handle(call) : respond(json(Problem{objection}, HttpStatus::forbidden));
    });
  }
  respond(json(Problem{fmt::format("there is no route for {} {}", request.method, quote(request.target))}, refusal));
}

}  // namespace allot
