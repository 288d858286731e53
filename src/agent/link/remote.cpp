#include "agent/link/remote.h"

#include <csignal>
#include <random>
#include <thread>

#include "agent/files/node_cache.h"
#include "agent/files/server_connection.h"
#include "agent/link/agent.h"
#include "agent/link/node_monitor.h"
#include "agent/link/real_machine.h"
#include "agent/link/uplink.h"
#include "devices/facts.h"
#include "net/worker.h"
#include "os/cgroup/fence.h"
#include "os/host.h"
#include "os/limits.h"
#include "os/log.h"
#include "os/process/process.h"
#include "protocol/views.h"
#include "syntax/json.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_back_off = 100ms;
constexpr Duration longest_back_off = 5s;
constexpr Duration time_to_answer = 30s;
/// How long a pilot tries to reach its server for the first time. Its allocation costs money, and a server that has not
/// answered by then is most likely unreachable.
constexpr Duration first_join_timeout = 2min;

/// The result of one attempt to connect to the server.
struct JoinAttempt {
  std::optional<HttpClient> connection;
  HttpMessage answer;
  std::string error;
  bool is_fatal = false;  ///< Retrying cannot help, as with a wrong token or certificate.
};

JoinAttempt try_to_join(const RemoteOptions& options) {
  try {
    HttpClient client(options.server, options.token, time_to_answer);
    auto answer = client.exchange({.method = "GET",
                                   .target = "/api/v1/agent",
                                   .headers = {{"connection", "upgrade"}, {"upgrade", link_protocol}}});
    if (!answer) return {.error = "it closed the connection without an answer"};
    if (answer->status == HttpStatus::switching_protocols) return {std::move(client), std::move(*answer)};
    const bool is_json = answer->header("content-type") == "application/json";
    return {
        .error = is_json ? from_tree<Problem>(parse_json(answer->body)).error : "it answered " + quote(answer->body),
        .is_fatal = is_json && answer->status != HttpStatus::conflict};
  } catch (const Untrusted& doubt) {
    return {.error = doubt.what(), .is_fatal = true};
  } catch (const std::exception& error) {
    return {.error = error.what()};
  }
}

/// A value that is made once and then kept in a file.
std::string persistent_id(const Path& file) {
  if (read_value(file).empty()) replace_file(file, random_token());
  return read_value(file);
}

/// An agent that was killed keeps its lock for a moment after it seems to have gone.
Fd lock_directory(const RemoteOptions& options) {
  constexpr Duration step = 10ms;
  for (Duration patience = 2s; patience > Duration::zero(); patience -= step) {
    if (Fd lock = try_lock(options.directory / "agent.lock")) return lock;
    std::this_thread::sleep_for(step);
  }
  fail("an agent named {} is already running here", quote(options.name));
}

class RemoteAgent {
 public:
  explicit RemoteAgent(const RemoteOptions& options)
      : options_(options), machine_(loop_, options.directory, options.is_pilot) {
    if (options.time) ends_at_ = loop_.now() + *options.time;
    end_->set(ends_at_);
    next_sweep_->set(at_once);
    if (options.declared) {
      note({options.declared});
    } else {
      monitor_.emplace(loop_, options.name, machine_.lock_owner(),
                       [this](Condition condition) { note(std::move(condition)); });
    }
  }

  void run() {
    const auto exits = loop_.on_signals({SIGCHLD}, [](int) { reap(); });
    const auto ends =
        loop_.on_signals({SIGTERM, SIGINT, SIGHUP}, [this](int number) { leave("it got " + signal_name(number)); });
    const auto upgrades = loop_.on_signals({SIGUSR2}, [this](int) { loop_.stop(); });
    loop_.run();
    agent_.reset();
    monitor_.reset();
    loop_.drain(100ms);
    if (leaving_) machine_.abandon_all("its agent left: " + *leaving_);
    if (!error_.empty()) fail("{}", error_);
  }

 private:
  void note(Condition condition) {
    if (condition.node && !options_.declared) keep_within_limits(*condition.node);
    if (!latest_.node) redial_->set(at_once);
    const std::optional<Node> known = std::exchange(latest_, condition).node;
    if (!latest_.node) latest_.node = known;
    if (agent_) agent_->report(with_address(std::move(condition)));
  }

  void keep_within_limits(Node& node) const {
    // With more cores in sight than were granted, there is no telling which are its own.
    if (options_.cpus && *options_.cpus < node.cpus) node.cores.clear();
    node.cpus = std::min(node.cpus, options_.cpus.value_or(node.cpus));
    node.memory = std::min(node.memory, options_.memory.value_or(node.memory));
  }

  [[nodiscard]] Condition with_address(Condition condition) const {
    if (condition.node) condition.node->address = address_;
    return condition;
  }

  void dial() {
    machine_.kill_all_orphans();
    dialer_.add([this] {
      loop_.post([this, result = std::make_shared<JoinAttempt>(try_to_join(options_))] {
        result->connection ? join(*result) : back_off(*result);
      });
    });
  }

  void back_off(const JoinAttempt& failed) {
    const std::string message = fmt::format("cannot join {}: {}", options_.server.url(), failed.error);
    if (failed.is_fatal || (options_.is_pilot && loop_.now() - cut_off_at_ > patience_)) return give_up(message);
    if (std::exchange(last_complaint_, message) != message) log("{}; trying again", message);
    // Add jitter, so that the agents of a restarted server do not all reconnect at once.
    redial_->set(loop_.now() + back_off_ / 2 + Duration(std::random_device{}() % (back_off_.count() / 2)));
    back_off_ = std::min(2 * back_off_, longest_back_off);
  }

  void join(JoinAttempt& accepted) {
    forget_other_servers(accepted.answer.header("allot-server"));
    patience_ = parse_duration(accepted.answer.header("allot-cutoff"));
    if (!accepted.connection) return;
    HttpClient& connection = *accepted.connection;
    address_ =
        options_.address.empty() && options_.server.socket.empty() ? connection.own_address().host : options_.address;
    auto uplink = std::make_unique<Uplink>(loop_, std::move(connection).into_link(loop_), patience_,
                                           [this](const Dismiss& dismissal) { give_up(dismissal.error); });
    uplink_ = uplink.get();
    agent_.emplace(loop_, machine_, hello(), std::move(uplink), [this] { lose_link(); });
    if (monitor_) agent_->on_set_aside([this](Strings devices) { monitor_->set_aside(std::move(devices)); });
    last_complaint_.clear();
    joined_at_ = loop_.now();
    log("{} has reached {}", options_.name, options_.server.url());
  }

  [[nodiscard]] Hello hello() const {
    Hello hello{options_.name,   boot_id(),   with_address(latest_), {},
                machine_id(),    user_name(), options_.users,        persistent_id(options_.directory / "agent"),
                options_.workdir};
    if (ends_at_ != never) hello.time_left = std::max(ends_at_ - loop_.now(), Duration{});
    hello.wind_up = options_.wind_up;
    for (const auto& [name, value] : own_environment()) {
      if (is_mask_variable(name) || name == options_.mask) hello.masks[name] = value;
    }
    return hello;
  }

  /// Drops the work that a different server gave to this node, since reservation ids are unique only within one server.
  void forget_other_servers(const std::string& server) {
    const Path file = options_.directory / "server";
    if (read_value(file) == server) return;
    machine_.abandon_all("its agent has joined another server");
    for (const std::string& name : machine_.supervisors()) machine_.forget(name);
    replace_file(file, server);
  }

  void lose_link() {
    agent_.reset();
    if (leaving_) return loop_.stop();
    cut_off_at_ = loop_.now();
    if (cut_off_at_ - joined_at_ > longest_back_off) back_off_ = first_back_off;
    back_off({.error = "the link was lost"});
  }

  /// Asks the server to stop the tasks and queue them again. Without a link, or when called a second time, it exits
  /// without waiting for that.
  void leave(const std::string& reason) {
    if (std::exchange(leaving_, reason) || !agent_ || !agent_->has_greeted()) return loop_.stop();
    log("leaving, since {}", reason);
    uplink_->send(encode(Leaving{reason}));
  }

  void give_up(const std::string& error) {
    error_ = error;
    leaving_ = error.empty() ? "it was dismissed" : error;
    loop_.stop();
  }

  const RemoteOptions& options_;
  EventLoop loop_;
  RealMachine machine_;
  Condition latest_;
  std::string address_;
  std::optional<NodeMonitor> monitor_;
  std::optional<Agent> agent_;
  Link* uplink_ = nullptr;  // The agent's.

  Time ends_at_ = never;
  Time joined_at_{};
  Time cut_off_at_ = loop_.now();
  Duration patience_ = first_join_timeout;
  Duration back_off_ = first_back_off;
  std::string last_complaint_;
  std::optional<std::string> leaving_;  // Why.
  std::string error_;
  std::unique_ptr<Alarm> redial_ = loop_.alarm([this] { dial(); });
  std::unique_ptr<Alarm> end_ = loop_.alarm([this] {
    if (!leaving_) leave("its time is nearly up");
  });
  std::unique_ptr<Alarm> next_sweep_ = loop_.alarm([this] {
    sweeper_.add([this] { NodeCache(options_.directory).expire(); });
    next_sweep_->set(loop_.now() + 1h);
  });
  Worker dialer_;
  Worker sweeper_;
};

}  // namespace

void run_remote_agent(const RemoteOptions& options) {
  // Unlike ignoring it, a handler is not passed on to children.
  static_cast<void>(std::signal(SIGPIPE, [](int) {}));
  raise_open_file_limit();
  make_way_for_cgroups();
  make_private_directory(options.directory);
  const Fd lock = lock_directory(options);
  note_server_in(options.directory, options.server);
  RemoteAgent(options).run();
}

}  // namespace allot
