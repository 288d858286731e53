#include "agent/processes.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "agent/confinement.h"
#include "agent/last_words.h"
#include "agent/stdio.h"
#include "launch/launch.h"
#include "os/host.h"
#include "os/log.h"
#include "os/process.h"
#include "os/process_table.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

/// For helpers that end by themselves once the command has, such as the `tee` in `cmd > >(tee log)`.
constexpr Duration linger = 100ms;
/// A container's runtime tidies up behind it.
constexpr Duration runtime_lingers = 10s;
/// A process may fork between being found and being killed.
constexpr Duration kill_again = 20ms;

void signal_descendants(std::initializer_list<int> numbers) {
  for (const pid_t pid : own_descendants()) {
    for (const int number : numbers) kill(pid, number);
  }
}

Context context_for(const Setup& setup) {
  Context context = setup.context;
  if (setup.on_pilot) context.environment.merge(inheritable(own_context().environment));
  return context;
}

std::optional<Account> account_for(const Setup& setup) {
  if (setup.account.empty() || setup.account == "root" || geteuid() != 0) return std::nullopt;
  std::optional<Account> account = account_named(setup.account);
  if (!account) fail("its node has no account {}", quote(setup.account));
  return account->uid == 0 ? std::nullopt : account;
}

class Processes final : public Execution {
 public:
  Processes(EventLoop& loop, const Setup& setup, Order order, std::string supervisor, Handlers handlers)
      : loop_(loop),
        setup_(setup),
        order_(std::move(order)),
        supervisor_(std::move(supervisor)),
        handlers_(std::move(handlers)) {
    handlers_.output = [this, pass_on = handlers_.output](Channel channel, std::string bytes) {
      if (setup_.has_devices) last_words_.hear(bytes);
      pass_on(channel, std::move(bytes));
    };
    outcome_.started_at = loop_.now();
    if (setup_.time) {
      time_limit_ = loop_.alarm([this, time = *setup_.time] {
        stop(Ending::timed_out, "reached its time limit of " + format_duration(time));
      });
      time_limit_->set(outcome_.started_at + *setup_.time);
    }
    start_step();
    check_for_end();
  }

  void stop(Ending why, const std::string& detail) override {
    if (phase_ == Phase::over) return;
    collect();  // A command that has just ended by itself must not count as stopped.
    if (leader_ == 0 || phase_ != Phase::running) return;
    outcome_.ending = why;
    outcome_.detail = detail;
    terminate();
  }

  void signal(int number) override {
    if (leader_ != 0) kill(-leader_, number);
  }

  void feed(const Input& input) override {
    if (stdio_) stdio_->feed(input);
  }

  void resize(WindowSize window) override {
    if (stdio_) stdio_->resize(window);
  }

  void shut(Channel channel) override {
    if (stdio_) stdio_->shut(channel);
  }

  void take_output(bool take) override {
    if (stdio_) stdio_->take_output(take);
  }

 private:
  enum class Phase : std::uint8_t { running, lingering, killing, over };

  void start_step() {
    try {
      if (!stdio_) stdio_.emplace(loop_, setup_, order_.takes_input, handlers_);
      if (!confinement_) confinement_.emplace(setup_, order_, supervisor_);
      const Invocation step = confinement_->wrap(order_.steps.at(steps_started_++));
      Context context = context_for(setup_);
      for (const auto& [name, value] : step.env) context.environment[name] = value;
      leader_ = spawn({.arguments = step.arguments,
                       .context = &context,
                       .fds = stdio_->fds(),
                       .terminal = stdio_->terminal(),
                       .cpus = setup_.cpus,
                       .cgroups = confinement_->cgroups(),
                       .dies_with_parent = true,
                       .account = account_for(setup_)});
    } catch (const Failure& failure) {
      const auto* refusal = dynamic_cast<const SpawnError*>(&failure);
      outcome_.exit_code = refusal != nullptr ? refusal->exit_code() : own_failure;
      outcome_.detail = failure.what();
      unable_ = true;
    }
  }

  void collect() {
    reap([&](const Exit& exit) {
      if (exit.pid == leader_) end_step(exit);
    });
    check_for_end();
  }

  void end_step(const Exit& exit) {
    leader_ = 0;
    outcome_.exit_code = exit.code;
    if (phase_ != Phase::running) return;
    if (exit.code == 0 && steps_started_ < order_.steps.size()) return start_step();
    if (exit.code == 0) return;
    if (exit.signal != 0) outcome_.detail = "killed by " + signal_name(exit.signal);
    if (order_.steps.size() == 1) return;
    outcome_.detail = fmt::format("step {} {}", steps_started_, exit.signal != 0 ? "was " + outcome_.detail : "failed");
  }

  void check_for_end() {
    if (leader_ != 0) return;
    if (!reap()) return enter(Phase::over, {});
    if (phase_ == Phase::running) enter(Phase::lingering, setup_.image ? runtime_lingers : linger);
  }

  void terminate() {
    signal_descendants({SIGTERM, SIGCONT});
    enter(Phase::killing, setup_.grace);
  }

  void enter(Phase phase, Duration delay) {
    phase_ = phase;
    next_->set(loop_.now() + delay);
  }

  void go_on() {
    if (phase_ == Phase::over) return start_clean_up() ? enter(Phase::killing, runtime_lingers) : finish();
    if (phase_ == Phase::lingering) return terminate();
    signal_descendants({SIGKILL});
    enter(Phase::killing, kill_again);
  }

  /// Under Docker the container's processes are not ours, and outlive the client that was killed.
  bool start_clean_up() {
    const Strings command = confinement_ && !outcome_.succeeded() && !unable_ ? confinement_->clean_up() : Strings{};
    if (command.empty() || std::exchange(cleaned_up_, true)) return false;
    try {
      const Fd nowhere = open_file("/dev/null", O_RDWR);
      Context context = context_for(setup_);
      context.directory = "/";
      spawn({.arguments = command,
             .context = &context,
             .fds = {nowhere.get(), nowhere.get(), nowhere.get()},
             .account = account_for(setup_)});
      return true;
    } catch (const Failure& failure) {
      log("{}", failure.what());
      return false;
    }
  }

  void diagnose() {
    if (outcome_.ending != Ending::exited || outcome_.exit_code == 0) return;
    if (confinement_ && confinement_->ran_out_of_memory()) {
      outcome_.detail = "out of memory: killed at its limit of " + format_size(setup_.limits.memory.value_or(0));
    } else if (const auto phrase = last_words_.out_of_device_memory()) {
      outcome_.out_of_device_memory = true;
      outcome_.detail = fmt::format("likely a device out-of-memory error: it failed after printing '{}'", *phrase);
    }
  }

  void finish() {
    if (stdio_) stdio_->finish();
    diagnose();
    if (unable_ && setup_.keep_output) handlers_.output(Channel::err, fmt::format("allot: {}\n", outcome_.detail));
    outcome_.ended_at = loop_.now();
    const auto ended = handlers_.ended;
    ended(std::move(outcome_));
  }

  EventLoop& loop_;
  const Setup& setup_;
  Order order_;
  std::string supervisor_;
  Handlers handlers_;
  std::unique_ptr<Subscription> exits_ = loop_.on_signals({SIGCHLD}, [this](int) { collect(); });
  std::unique_ptr<Alarm> next_ = loop_.alarm([this] { go_on(); });
  std::unique_ptr<Alarm> time_limit_;
  std::optional<Stdio> stdio_;
  std::optional<Confinement> confinement_;
  LastWords last_words_;

  Phase phase_ = Phase::running;
  size_t steps_started_ = 0;
  pid_t leader_ = 0;  // The present step's own process.
  bool unable_ = false;
  bool cleaned_up_ = false;
  Outcome outcome_;
};

}  // namespace

Executor process_executor(EventLoop& loop, const std::string& supervisor) {
  return [&loop, supervisor](const Setup& setup, Order order, Execution::Handlers handlers) {
    return std::make_unique<Processes>(loop, setup, std::move(order), supervisor, std::move(handlers));
  };
}

}  // namespace allot
