#include "cli/client.h"

#include "cli/starter.h"
#include "os/host.h"
#include "os/socket.h"
#include "protocol/messages.h"
#include "syntax/json.h"

namespace allot {
namespace {

constexpr int most_tries = 4;

void throw_if_refused(const HttpMessage& response) {
  if (response.status == HttpStatus::ok || response.status == HttpStatus::switching_protocols) return;
  const bool is_json = response.header("content-type") == "application/json";
  const std::string error = is_json ? from_tree<Problem>(parse_json(response.body)).error : response.body;
  if (response.status == HttpStatus::bad_request || response.status == HttpStatus::not_found) throw InputError(error);
  throw Failure(error);
}

}  // namespace

Client::Client() : named_socket_(named_server()) {
  if (!named_socket_) home_ = Home::from_environment();
}

Tree Client::get(const std::string& route) { return parse_json(fetch(route).body); }

Tree Client::post(const std::string& route, const Tree& body) {
  return parse_json(call({.method = "POST",
                          .target = route,
                          .headers = {{"content-type", "application/json"}},
                          .body = write_json(body)})
                        .body);
}

JobStatus Client::status(const Reference& reference, Duration patience) {
  return from_tree<JobStatus>(get(fmt::format("{}?wait={}ms", route_to(reference), patience.count())));
}

Fd Client::upgrade(const std::string& route) {
  call({.method = "GET", .target = route, .headers = {{"connection", "upgrade"}, {"upgrade", link_protocol}}});
  return std::move(socket_);
}

HttpMessage Client::call(HttpMessage request) {
  request.target.insert(0, "/api/v1/");
  for (int tries = 0; tries < most_tries; ++tries) {
    if (!socket_) socket_ = connect();
    if (std::optional<HttpMessage> response = exchange(request)) {
      answered_ = true;
      throw_if_refused(*response);
      return std::move(*response);
    }
    socket_ = {};
  }
  give_up();
}

void Client::give_up() const {
  const Strings lines = home_ ? split(read_value(home_->log()), "\n") : Strings{};
  if (!home_ || lines.empty()) fail("the server closed the connection without an answer");
  fail("the server closed the connection without an answer; {} ends with:\n{}", home_->log().string(), lines.back());
}

std::optional<HttpMessage> Client::exchange(const HttpMessage& request) {
  if (!socket_ || !send_all(socket_.get(), write_http(request))) return std::nullopt;
  const auto reader = HttpReader::of_responses();
  for (std::string bytes; !(bytes = read_some(socket_.get())).empty();) {
    reader->feed(bytes);
    if (std::optional<HttpMessage> response = reader->next()) return response;
  }
  return std::nullopt;
}

Fd Client::connect() {
  if (named_socket_) {
    Fd socket = connect_to(*named_socket_);
    if (!socket) fail("no server listens at {}, which ALLOT_SERVER names", named_socket_->string());
    return socket;
  }
  if (!home_) return {};
  // A command that was under way must not undo a `server stop`.
  if (answered_ && exists(home_->stop_mark())) fail("the server was stopped");
  return reach_on_demand(*home_);
}

std::optional<Path> named_server() {
  constexpr std::string_view scheme = "unix://";
  const std::optional<std::string> url = variable("ALLOT_SERVER");
  if (!url) return std::nullopt;
  if (!url->starts_with(scheme))
    reject("ALLOT_SERVER is {}, but this version reaches only unix://PATH, as 'allot server status' shows it",
           quote(*url));
  return url->substr(scheme.size());
}

std::vector<Reference> parse_references(const Strings& ids) {
  std::vector<Reference> references;
  std::ranges::transform(ids, std::back_inserter(references), parse_reference);
  return references;
}

std::string route_to(const Reference& reference) { return "jobs/" + to_string(reference); }

}  // namespace allot
