#include "server/routes/errand.h"

#include <atomic>

namespace allot {
namespace {

constexpr size_t piece_of_answer = mebibyte / 4;
/// Small errands leave freed pages behind too, which would add up over hours.
constexpr size_t errands_between_returns = 64;
std::atomic<size_t> errands_done;

std::string lane_of(const Call& call) {
  return fmt::format("{} {} {}", call.route.method, call.route.path, call.caller.user);
}

Pace pace_beside(Server& server, Errands& errands) {
  return {[&server, &errands](const std::function<void()>& piece) {
    errands.on_loop([&] {
      server.catch_up();
      piece();
    });
  }};
}

void tidy_memory(size_t size_of_text) {
  if (size_of_text > Pace::large_text || ++errands_done % errands_between_returns == 0) return_free_memory();
}

}  // namespace

void JsonText::add(std::string_view json) {
  const std::string repaired = repair_utf8(json);
  for (std::string_view rest = repaired; !rest.empty();) {
    if (pieces_.empty()) pieces_.emplace_back();
    if (pieces_.back().size() == piece_of_answer) pieces_.emplace_back().reserve(piece_of_answer);
    const std::string_view part = rest.substr(0, piece_of_answer - pieces_.back().size());
    pieces_.back() += part;
    rest.remove_prefix(part.size());
  }
}

void JsonText::add_item(std::string_view json) {
  if (pieces_.back().back() != '[') add(",");
  add(json);
}

void Errand::begin(const Call& call, Handler handle) {
  call.server.count_errands(1);
  call.errands.add(lane_of(call), [errand = Errand(call), handle] { errand.answer(handle); });
}

WorkAside Errand::for_link(const Call& call) {
  return [&server = call.server, &errands = call.errands, lane = lane_of(call)](size_t size, auto work) {
    server.count_errands(1);
    errands.add(lane, [&server, &errands, size, work = std::move(work)]() mutable {
      std::exchange(work, {})(pace_beside(server, errands));
      tidy_memory(size);
      errands.on_loop([&] { server.count_errands(-1); });
    });
  };
}

Pace Errand::pace() const { return pace_beside(server_, errands_); }

void Errand::each_job(const std::function<void(JobDocument)>& take) const {
  if (!message->body.empty())
    parse_json(message->body, "jobs", [&](Tree item) { take(take_from_tree<JobDocument>(std::move(item))); });
}

void Errand::run(const std::function<void(Server&)>& piece) const {
  pace().on_loop([&] { piece(server_); });
}

void Errand::answer(Handler handle) const {
  size_t size = message->body.size();
  or_refuse([&](const HttpMessage& refusal) { errands_.on_loop([&] { respond_(refusal); }); },
            [&] {
              JsonText text = handle(*this);
              text.add("\n");
              size += text.pieces().size() * piece_of_answer;
              send(text);
            });
  std::string().swap(message->body);
  tidy_memory(size);
  errands_.on_loop([&] {
    server_.count_errands(-1);
    respond_.go_on();
  });
}

/// No faster than the client takes it, so that it is not held twice.
void Errand::send(const JsonText& text) const {
  const Strings& pieces = text.pieces();
  HttpMessage head{.headers = {{"content-type", "application/json"}}, .body = pieces.front()};
  for (size_t i = 1; i < pieces.size(); ++i) head.more += pieces[i].size();
  run([&](Server&) { respond_(std::move(head)); });
  Duration pause{};
  for (size_t sent = 1; sent < pieces.size(); std::this_thread::sleep_for(pause)) {
    errands_.on_loop([&] {
      const std::optional<size_t> unsent = respond_.unsent();
      const bool has_room = unsent < 4 * piece_of_answer || errands_.is_on_loop();
      pause = has_room ? Duration{} : std::min(2 * pause + Duration(1), Duration(100));
      if (has_room) respond_.send(pieces[sent++]);
      if (!unsent) sent = pieces.size();
    });
  }
}

}  // namespace allot
