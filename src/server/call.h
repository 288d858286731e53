#pragma once

#include "server/api.h"
#include "syntax/json.h"

// What the files that hold routes share.
namespace allot {

constexpr std::int64_t any_number = std::numeric_limits<std::int64_t>::max();

template <class View>
HttpMessage json(const View& view, HttpStatus status = HttpStatus::ok) {
  return {.status = status,
          .headers = {{"content-type", "application/json"}},
          .body = write_public_json(to_tree(view)) + '\n'};
}

struct Call {
  Server& server;
  const Identity& identity;
  const Caller& caller;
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

  [[nodiscard]] std::string parameter(std::string_view name) const;
  [[nodiscard]] std::int64_t number(std::string_view name, std::int64_t otherwise,
                                    std::int64_t most = any_number) const;
  [[nodiscard]] size_t limit() const;
  [[nodiscard]] std::vector<State> states() const;
  /// Answers with the job as it is once the change is on disk.
  void respond_settled() const;
  /// Nothing, once it has told a caller that speaks another protocol so.
  [[nodiscard]] std::unique_ptr<Link> upgrade(Variables headers = {}) const;
};

struct Route {
  std::string_view method;
  std::string_view pattern;
  void (*handle)(const Call&);
  Role role = Role::admin;
  bool for_owner = false;  ///< Of the job that its first star names.
};

/// Those about nodes, devices, agents, tokens and pilots.
std::vector<Route> fleet_routes();

}  // namespace allot
