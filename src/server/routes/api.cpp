#include "server/routes/api.h"

#include <algorithm>

#include "server/routes/call.h"
#include "server/state/lookup.h"

namespace allot {
namespace {

/// Empty if the caller may take the route.
std::string objection_to(const Call& call, const Route& route) {
  if (route.audience == Audience::anyone) return "";
  if (call.caller.attempt) return route.audience == Audience::carriers ? "" : "a task's ticket can only move its files";
  const Role needed = route.audience == Audience::admins   ? Role::admin
                      : route.audience == Audience::agents ? Role::agent
                                                           : Role::user;
  if (!call.caller.may_act_as(needed))
    return call.caller.role == Role::agent ? "an agent's token can only join nodes"
                                           : fmt::format("only an admin can do that, and {} is none", call.caller.user);
  return route.audience == Audience::owner ? objection_to_owner(call.state(), call.caller, call.reference().job) : "";
}

struct Match {
  const Route* route = nullptr;
  Strings wildcards;
  Strings other_methods;  ///< That the path has.
};

Match match(std::string_view method, const Strings& path) {
  static const auto patterns = [] {
    std::vector<std::pair<Strings, const Route*>> all;
    for (const Route& route : all_routes()) all.emplace_back(split(route.full_path(), "/"), &route);
    return all;
  }();
  const auto fits = [](const std::string& expected, const std::string& given) {
    return expected.starts_with('{') || expected == given;
  };
  Match found;
  for (const auto& [pattern, route] : patterns) {
    if (!std::ranges::equal(pattern, path, fits)) continue;
    if (route->method != method) {
      found.other_methods.emplace_back(route->method);
      continue;
    }
    found.route = route;
    for (size_t i = 0; i < path.size(); ++i) {
      if (pattern[i].starts_with('{')) found.wildcards.push_back(path[i]);
    }
  }
  return found;
}

HttpMessage demand_token(const HttpMessage& request) {
  return unauthorized(request.header("authorization").empty()
                          ? "this needs a token, in ALLOT_TOKEN; 'allot token create' makes one"
                          : "the token is not known, or was revoked");
}

HttpMessage deny_route(const HttpMessage& request, const Strings& other_methods) {
  HttpMessage refusal = json(Problem{fmt::format("there is no route for {} {}", request.method, quote(request.target))},
                             other_methods.empty() ? HttpStatus::not_found : HttpStatus::method_not_allowed);
  if (!other_methods.empty()) refusal.headers["allow"] = join(other_methods, ", ");
  return refusal;
}

}  // namespace

const Routes& all_routes() {
  static const Routes routes = [] {
    Routes all;
    for (const auto some : {job_routes, bulk_routes, running_routes, file_routes, fleet_routes, limit_routes,
                            profile_routes, server_routes, portal_routes})
      std::ranges::copy(some(), std::back_inserter(all));
    return all;
  }();
  return routes;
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

bool is_for_anyone(const HttpMessage& head) {
  constexpr std::int64_t longest_body = 1024;
  const Route* route = match(head.method, parse_target(head.target).path).route;
  return route != nullptr && route->audience == Audience::anyone &&
         leading_number(head.header("content-length")).value_or(any_number) <= longest_body;
}

void answer(Server& server, const Identity& identity, Errands& errands, const std::optional<Caller>& caller,
            HttpMessage request, const Responder& respond) {
  static const Caller stranger{.role = Role::agent};
  HttpTarget target = parse_target(request.target);
  Match found = match(request.method, target.path);
  if (!caller && (found.route == nullptr || found.route->audience != Audience::anyone))
    return respond(demand_token(request));
  if (found.route == nullptr) return respond(deny_route(request, found.other_methods));
  server.catch_up();  // So that the store and the scheduler agree, and nothing is shown that could yet be lost.
  server.note_use();
  Call call{{caller ? *caller : stranger, std::make_shared<HttpMessage>(std::move(request)), std::move(target),
             std::move(found.wildcards)},
            server,
            identity,
            errands,
            *found.route,
            respond};
  or_refuse(respond, [&] {
    if (found.route->path.starts_with("jobs/"))
      call.wildcards.front() = with_last_resolved(call.state(), call.caller.user, call.wildcards.front());
    const std::string objection = objection_to(call, *found.route);
    objection.empty() ? found.route->handle(call) : respond(json(Problem{objection}, HttpStatus::forbidden));
  });
}

}  // namespace allot
