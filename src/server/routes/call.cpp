#include "server/routes/call.h"

#include "server/state/lookup.h"
namespace allot {

HttpMessage unauthorized(const std::string& reason) {
  HttpMessage refusal = json(Problem{reason}, HttpStatus::unauthorized);
  refusal.headers["www-authenticate"] = "Bearer";
  return refusal;
}

std::string objection_to_owner(const ServerState& state, const Caller& caller, JobId id) {
  const JobRecord job = look_up(state, {id});
  return caller.may_act_for(job.user) ? "" : fmt::format("job {} is {}'s", to_string(id), job.user);
}

void or_refuse(const std::function<void(HttpMessage)>& respond, const std::function<void()>& work) {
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

Duration Request::duration(std::string_view name, Duration otherwise) const {
  const std::string text = parameter(name);
  return text.empty() ? otherwise : located(Location::in(std::string(name)), [&] { return parse_duration(text); });
}

std::string Request::parameter(std::string_view name) const {
  const auto found = target.query.find(name);
  return found == target.query.end() ? "" : found->second;
}

std::int64_t Request::number(std::string_view name, std::int64_t otherwise, std::int64_t most) const {
  const std::string text = parameter(name);
  return text.empty() ? otherwise
                      : located(Location::in(std::string(name)), [&] { return parse_integer(text, 0, most); });
}

size_t Request::limit() const {
  constexpr std::int64_t usual = 1000;
  return number("limit", usual, longest_page);
}

std::vector<State> Request::states() const {
  std::vector<State> named;
  for (const std::string& name : split(parameter("state"), ",")) named.push_back(enum_named<State>(name));
  return named;
}

std::unique_ptr<Link> Call::upgrade(Variables headers) const {
  if (message->header("upgrade") == link_protocol) return respond.upgrade(link_protocol, std::move(headers));
  const std::string error = fmt::format(
      "the server is allot {}, which speaks {} and not {}; upgrade the older of the two, and run 'allot server "
      "restart' if that is the server",
      ALLOT_VERSION, link_protocol, quote(message->header("upgrade")));
  respond(json(Problem{error}, HttpStatus::upgrade_required));
  return nullptr;
}

}  // namespace allot
