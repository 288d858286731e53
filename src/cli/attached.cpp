#include "cli/attached.h"

#include <unistd.h>

#include <csignal>

#include "cli/client.h"
#include "cli/input_relay.h"
#include "cli/output.h"
#include "os/terminal.h"

namespace allot {
namespace {

constexpr int most_silent_links = 4;
/// After a signal to end, how long output that nobody reads may hold up the exit.
constexpr Duration last_words = std::chrono::seconds(1);

/// A signal that is ignored, as under nohup, would not reach the bare command either.
std::vector<int> signals_to_forward() {
  std::vector<int> numbers{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGPIPE};
  std::erase_if(numbers, [](int number) {
    struct sigaction present{};
    return sigaction(number, nullptr, &present) == 0 && present.sa_handler == SIG_IGN;
  });
  return numbers;
}

class Attached {
 public:
  Attached(Submission submission, bool quiet) : request_{std::move(submission), own_console()}, quiet_(quiet) {}

  /// Exits without waiting for its threads, which may be blocked on streams that nobody reads or writes.
  [[noreturn]] void run() {
    try {
      connect();
      const auto signals = loop_.on_signals(signals_to_forward(), [this](int number) { forward(number); });
      loop_.run();
    } catch (const std::exception& error) {
      verdict_ = {own_failure, error.what()};
    }
    raw_mode_.reset();
    input_.finish();
    if (!verdict_.message.empty()) tell("{}", verdict_.message);
    std::_Exit(verdict_.exit_code);
  }

 private:
  void connect() {
    if (++silent_links_ > most_silent_links) client_.give_up();
    link_ = client_.upgrade("run", loop_);
    link_->listen({[this](std::string_view frame) { receive(decode(frame)); }, [this] { connect(); }});
    send(request_);
  }

  void send(const Message& message) {
    if (link_) link_->send(encode(message));
  }

  void receive(Message message) {
    silent_links_ = 0;
    dispatch(
        std::move(message),
        [&](const Waiting& waiting) {
          if (!std::exchange(quiet_, true)) tell("job {} is queued: {}", to_string(waiting.job), waiting.reason);
        },
        [&](const Running& attempt) { begin(attempt); }, [&](Output output) { write(std::move(output)); },
        [&](const Consumed& consumed) { input_.note(consumed); }, [&](const Ended& ended) { end(ended); },
        [&](Finished finished) { finish(std::move(finished)); });
  }

  void begin(const Running& attempt) {
    running_[attempt.attempt] = attempt.reservation;
    if (attempt.raw && !raw_mode_ && may_read_input()) raw_mode_.emplace();
    if (attempt.takes_input) input_.feed(attempt);
  }

  /// While it waits for another attempt, Ctrl-C has to reach this process again.
  void end(const Ended& ended) {
    running_.erase(ended.attempt);
    if (running_.empty() && writes_pending_ == 0) raw_mode_.reset();
    if (ended.outcome.ending == Ending::lost) tell("a task was lost, and will start over: {}", ended.outcome.detail);
  }

  void write(Output output) {
    // After a link was lost, what was not acknowledged comes again.
    Sequence& seen = seen_[output.reservation];
    if (output.sequence <= seen) output.bytes.clear();
    seen = std::max(seen, output.sequence);
    ++writes_pending_;
    writer_.add([this, output = std::move(output)] {
      const bool written = write_all(output.channel == Channel::out ? STDOUT_FILENO : STDERR_FILENO, output.bytes);
      loop_.post(
          [this, written, reservation = output.reservation, sequence = output.sequence, channel = output.channel] {
            if (!written) send(Shut{reservation, channel});
            send(Ack{reservation, sequence, true});
            if (--writes_pending_ == 0 && running_.empty()) raw_mode_.reset();
            if (writes_pending_ == 0 && !link_) loop_.stop();
          });
    });
  }

  void forward(int number) {
    if (number == SIGPIPE) return;  // The write fails too, and the task then gets its own.
    if (number == SIGWINCH) {
      for (const auto& [attempt, reservation] : running_) send(Resize{reservation, own_window()});
      return;
    }
    interrupted_ = interrupted_ || (number != SIGUSR1 && number != SIGUSR2);
    if (!running_.empty()) return send(Signal{.number = number});
    if (interrupted_) finish({signal_codes + number});
  }

  void finish(Finished verdict) {
    verdict_ = std::move(verdict);
    link_ = nullptr;
    running_.clear();
    if (writes_pending_ == 0) loop_.stop();
    if (interrupted_) impatience_->set(loop_.now() + last_words);
  }

  EventLoop loop_;
  Client client_;
  Attach request_;
  bool quiet_;
  std::unique_ptr<Link> link_;
  int silent_links_ = 0;
  std::map<AttemptId, ReservationId> running_;
  std::map<ReservationId, Sequence> seen_;
  std::optional<RawMode> raw_mode_;
  InputRelay input_{loop_, [this](const Input& input) { send(input); }};
  Worker writer_;
  size_t writes_pending_ = 0;
  bool interrupted_ = false;
  std::unique_ptr<Alarm> impatience_ = loop_.alarm([this] { loop_.stop(); });
  Finished verdict_;
};

}  // namespace

void run_attached(Submission submission, bool quiet) { Attached(std::move(submission), quiet).run(); }

}  // namespace allot
