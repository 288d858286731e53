#pragma once

#include "server/routes/call.h"
#include "server/state/pace.h"

namespace allot {

/// An answer in JSON that is written bit by bit. It is kept in pieces, so it is never copied as it grows.
class JsonText {
 public:
  JsonText() = default;
  template <class View>
  explicit JsonText(const View& view) {
    add(to_json(view));
  }

  void add(std::string_view json);
  /// With a comma, unless it is the first of its list.
  void add_item(std::string_view json);

  [[nodiscard]] const Strings& pieces() const { return pieces_; }

 private:
  Strings pieces_;
};

/// A request that may take long, and is answered on a thread of its own. It gets at the server only through `read` and
/// `change`, in pieces of a few milliseconds, between which everyone else is served. One user's errands on one route
/// take turns.
class Errand : public Request {
 public:
  using Handler = JsonText (*)(const Errand&);

  static void begin(const Call& call, Handler handle);
  /// For a call that has become a link, and so may bring long work later.
  static WorkAside for_link(const Call& call);

  /// Returns what `piece` makes of the server, whose changes are all on disk by then. Ends the errand if its client has
  /// gone.
  template <class Piece>
  auto read(Piece piece) const {  // NOLINT(modernize-use-nodiscard): a piece may return nothing.
    return change([&](Server& server) {
      if (!respond_.unsent()) throw Failure("the client has gone");
      return piece(server);
    });
  }

  /// The same, whether or not the client is still there.
  template <class Piece>
  auto change(Piece piece) const {  // NOLINT(modernize-use-nodiscard)
    if constexpr (std::is_void_v<std::invoke_result_t<Piece, Server&>>) {
      run(piece);
    } else {
      std::optional<std::invoke_result_t<Piece, Server&>> result;
      run([&](Server& server) { result.emplace(piece(server)); });
      return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): `run` would have thrown.
    }
  }

  // For a command that has pieces of its own. It may touch the server only at this pace.
  [[nodiscard]] Server& server() const { return server_; }
  [[nodiscard]] Pace pace() const;

  [[nodiscard]] const Accounts& accounts() const { return server_.state().accounts; }

  // A body may have too many `jobs` to hold as trees, so the rest and they are read apart.
  template <class Body>
  [[nodiscard]] Body body_without_jobs() const {
    return message->body.empty() ? Body{} : from_tree<Body>(parse_json(message->body, "jobs", [](const Tree&) {}));
  }
  void each_job(const std::function<void(JobDocument)>& take) const;

 private:
  explicit Errand(const Call& call)
      : Request(call), server_(call.server), errands_(call.errands), respond_(call.respond) {}

  void run(const std::function<void(Server&)>& piece) const;
  void answer(Handler handle) const;
  void send(const JsonText& text) const;

  Server& server_;
  Errands& errands_;
  Responder respond_;
};

/// For a table of routes.
template <Errand::Handler handle>
void as_errand(const Call& call) {
  Errand::begin(call, handle);
}

}  // namespace allot
