#pragma once

#include "server/routes/api.h"
#include "syntax/encoding.h"
#include "syntax/json_schema.h"
#include "syntax/take_from_tree.h"
#include "syntax/to_json.h"

// A route is a row in one of the tables that end the other files of this folder. Its handler reads a
// `Call`, runs a command, has the cycle commit it, and then responds. One that may take long is an `Errand`.
namespace allot {

constexpr std::int64_t any_number = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t longest_page = 10'000;

template <class View>
HttpMessage json(const View& view, HttpStatus status = HttpStatus::ok) {
  return {
      .status = status, .headers = {{"content-type", "application/json"}}, .body = repair_utf8(to_json(view)) + '\n'};
}

HttpMessage unauthorized(const std::string& reason);

/// Turns what `work` throws at bad input, or at what cannot be done, into an answer.
void or_refuse(const std::function<void(HttpMessage)>& respond, const std::function<void()>& work);

/// Empty if the caller may act for the job's owner.
std::string objection_to_owner(const ServerState& state, const Caller& caller, JobId id);

/// What was asked, and by whom.
struct Request {
  Caller caller;
  std::shared_ptr<HttpMessage> message;
  HttpTarget target;
  Strings wildcards;

  [[nodiscard]] Reference reference() const { return parse_reference(wildcards.front()); }

  template <class Body>
  [[nodiscard]] Body body() const {
    return message->body.empty() ? Body{} : take_from_tree<Body>(parse_json(message->body));
  }

  [[nodiscard]] std::string parameter(std::string_view name) const;
  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t otherwise,
                                    std::int64_t most = any_number) const;
  [[nodiscard]] Duration duration(std::string_view name, Duration otherwise) const;
  [[nodiscard]] size_t limit() const;
  [[nodiscard]] std::vector<State> states() const;
};

struct Route;

struct Call : Request {
  Server& server;
  const Identity& identity;
  Errands& errands;
  const Route& route;
  const Responder& respond;

  /// Read-only. A route changes things through the server's commands.
  [[nodiscard]] const ServerState& state() const { return server.state(); }
  /// Nothing, once it has told a caller that speaks another protocol so.
  [[nodiscard]] std::unique_ptr<Link> upgrade(Variables headers = {}) const;
};

enum class Audience : std::uint8_t {
  anyone,  ///< With no token.
  users,
  owner,     ///< Of the job that the path names.
  carriers,  ///< Users, and attempts by their tickets.
  agents,
  admins,
};

/// The OpenAPI document is made from these, so it cannot fall behind the server.
struct Route {
  using Schema = Tree (*)(Direction);

  std::string_view method;
  std::string_view path;  ///< Under /api/v1, unless it starts with a slash. A segment in braces stands for any.
  void (*handle)(const Call&);
  Audience audience = Audience::admins;
  std::string_view summary;  ///< Empty for one that is allot's own, and may change.
  Schema gives = nullptr;
  Schema takes = nullptr;
  std::vector<std::string_view> parameters;
  std::string_view content_type = "application/json";

  [[nodiscard]] std::string full_path() const { return (path.starts_with('/') ? "" : "/api/v1/") + std::string(path); }
};

using Routes = std::vector<Route>;

Routes job_routes();
/// For commands that change many jobs.
Routes bulk_routes();
/// Those that reach into running tasks.
Routes running_routes();
/// Those about nodes, devices, agents, tokens, tenants and pilots.
Routes fleet_routes();
Routes file_routes();
Routes limit_routes();
Routes profile_routes();
/// Those about the server itself, and for watching it.
Routes server_routes();
Routes portal_routes();
const Routes& all_routes();

}  // namespace allot
