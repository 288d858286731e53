#include "server/api.h"

#include <algorithm>
#include <array>

#include "server/fleet_views.h"
#include "server/job_views.h"
#include "server/plan.h"
#include "spec/job_file.h"
#include "syntax/json.h"

namespace allot {
namespace {

constexpr std::int64_t default_page = 1000;
constexpr std::int64_t longest_page = 10'000;
constexpr std::int64_t any_number = std::numeric_limits<std::int64_t>::max();
constexpr Duration longest_wait = std::chrono::minutes(1);

template <class View>
HttpMessage json(const View& view, HttpStatus status = HttpStatus::ok) {
  return {.status = status,
          .headers = {{"content-type", "application/json"}},
          .body = write_public_json(to_tree(view)) + '\n'};
}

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

struct Call {
  Server& server;
  const Identity& identity;
  const HttpMessage& request;
  const Responder& respond;
  HttpTarget target;
  Strings wildcards;

  [[nodiscard]] ServerState& state() const { return server.state(); }
  [[nodiscard]] Reference reference() const { return parse_reference(wildcards.front()); }

  template <class Body>
  [[nodiscard]] Body body() const {
    return request.body.empty() ? Body{} : from_tree<Body>(parse_json(request.body));
  }

  [[nodiscard]] std::string parameter(std::string_view name) const {
    const auto found = target.query.find(name);
    return found == target.query.end() ? "" : found->second;
  }

  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t otherwise,
                                    std::int64_t most = any_number) const {
    const std::string text = parameter(name);
    return text.empty() ? otherwise
                        : located(Location::in(std::string(name)), [&] { return parse_integer(text, 0, most); });
  }

  [[nodiscard]] size_t limit() const { return number("limit", default_page, longest_page); }

  [[nodiscard]] std::vector<State> states() const {
    std::vector<State> named;
    for (const std::string& name : split(parameter("state"), ",")) named.push_back(enum_named<State>(name));
    return named;
  }

  /// Answers with the job as it is once the change is on disk.
  void respond_settled() const {
    server.settle();
    respond(json(status_of(state(), {reference().job})));
  }
};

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
  const Receipt receipt = call.server.jobs().submit(call.body<Submission>());
  call.server.resume();
  call.server.settle();
  call.respond(json(receipt));
}

void list_jobs(const Call& call) {
  JobPage page;
  for (const JobRecord& record :
       call.state().store.jobs(JobId{call.number("before", any_number)}, call.states(), call.limit())) {
    page.jobs.push_back(view_of(record));
  }
  call.respond(json(page));
}

void get_job(const Call& call) {
  const Duration patience = call.parameter("wait").empty() ? Duration{} : parse_duration(call.parameter("wait"));
  call.server.waiters().add(call.reference(), std::min(patience, longest_wait),
                            [&server = call.server, reference = call.reference(), respond = call.respond] {
                              server.settle();
                              or_refuse(respond, [&] { respond(json(status_of(server.state(), reference))); });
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
  const bool open = call.state().scheduler.reservations().holding(attempt) != nullptr;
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
  call.respond(json(plan_jobs(call.state().scheduler.snapshot(), jobs, {request.device_env, settings.mask_by_id})));
}

void get_nodes(const Call& call) {
  call.respond(
      json(NodeList{view_nodes(call.state().scheduler, call.server.health()), call.server.nodes().warnings(true)}));
}

void get_devices(const Call& call) {
  DeviceList list{.warnings = call.server.nodes().warnings(true)};
  for (NodeView& node : view_nodes(call.state().scheduler, call.server.health()))
    std::ranges::move(node.devices, std::back_inserter(list.devices));
  call.respond(json(list));
}

void drain(const Call& call) {
  const auto request = call.body<DeviceRequest>();
  call.server.health().drain(request.devices, request.reason);
  call.server.settle();
  get_devices(call);
}

void restore(const Call& call) {
  call.server.health().restore(call.body<DeviceRequest>().devices);
  call.server.settle();
  get_devices(call);
}

void run(const Call& call) {
  if (call.request.header("upgrade") == link_protocol)
    return call.server.attachments().add(call.respond.upgrade(link_protocol));
  const std::string error =
      fmt::format("this server speaks {}; if allot was upgraded, run 'allot server restart'", link_protocol);
  call.respond(json(Problem{error}, HttpStatus::upgrade_required));
}

struct Route {
  std::string_view method;
  std::string_view pattern;
  void (*handle)(const Call&);
};

constexpr auto routes = std::to_array<Route>({
    {"GET", "server", get_server},
    {"POST", "server/resume", resume_server},
    {"POST", "server/stop", stop_server},
    {"POST", "server/step-aside", step_aside},
    {"POST", "jobs", submit},
    {"GET", "jobs", list_jobs},
    {"GET", "jobs/*", get_job},
    {"GET", "jobs/*/tasks", get_tasks},
    {"GET", "jobs/*/why", get_why},
    {"GET", "jobs/*/attempts", get_attempts},
    {"GET", "jobs/*/attempts/*/log", get_log},
    {"POST", "jobs/*/cancel", cancel},
    {"POST", "jobs/*/retry", retry},
    {"POST", "jobs/*/scale", scale},
    {"POST", "plan", plan},
    {"GET", "nodes", get_nodes},
    {"GET", "devices", get_devices},
    {"POST", "devices/drain", drain},
    {"POST", "devices/restore", restore},
    {"GET", "run", run},
});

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

ServerStatus status_of(const Server& server, const Identity& identity) {
  ServerStatus status = server.status();
  status.pid = identity.pid;
  status.url = identity.url;
  return status;
}

void answer(Server& server, const Identity& identity, const HttpMessage& request, const Responder& respond) {
  server.settle();  // So that the store and the scheduler agree, and nothing is shown that could yet be lost.
  server.note_use();
  Call call{server, identity, request, respond, parse_target(request.target)};
  HttpStatus refusal = HttpStatus::not_found;
  for (const Route& route : routes) {
    std::optional<Strings> wildcards = match(route.pattern, call.target.path);
    if (wildcards) refusal = HttpStatus::method_not_allowed;
    if (!wildcards || route.method != request.method) continue;
    call.wildcards = std::move(*wildcards);
    return or_refuse(respond, [&] { route.handle(call); });
  }
  respond(json(Problem{fmt::format("there is no route for {} {}", request.method, quote(request.target))}, refusal));
}

}  // namespace allot
