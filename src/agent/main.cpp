#include "agent/main.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "agent/agent.h"
#include "agent/lookout.h"
#include "agent/processes.h"
#include "agent/supervisor.h"
#include "os/fence.h"
#include "os/host.h"
#include "os/process.h"
#include "os/process_table.h"
#include "os/socket.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

/// A supervisor's files.
struct Files {
  Files(const Path& directory, const std::string& name)
      : socket(directory / (name + ".socket")), journal(directory / (name + ".journal")) {}

  void remove() const {
    remove_file(journal);
    remove_file(socket);
  }

  Path socket;
  Path journal;
};

class RealMachine final : public Machine {
 public:
  RealMachine(EventLoop& loop, Path directory) : loop_(loop), directory_(std::move(directory)) {}

  Strings supervisors() override {
    Strings names;
    for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
      if (entry.path().extension() == ".socket") names.push_back(entry.path().stem());
    }
    return names;
  }

  /// The socket is made first, so that there is never a supervisor that the next agent could miss.
  std::string start_supervisor() override {
    std::string name = random_token();
    const Fd listener = listen_at(Files(directory_, name).socket);
    spawn_self({"supervisor", directory_, name}, {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, listener.get()},
               {{supervisor_variable, name}});
    return name;
  }

  std::unique_ptr<Link> reach(const std::string& name) override {
    Fd socket = connect_to(Files(directory_, name).socket);
    return socket ? loop_.link(std::move(socket)) : nullptr;
  }

  Remains remains_of(const std::string& name) override { return read_journal(Files(directory_, name).journal); }

  bool kill_orphans_of(const std::string& name) override {
    const std::vector<pid_t> orphans = processes_marked(supervisor_variable, name);
    for (const pid_t pid : orphans) kill(pid, SIGKILL);
    return !orphans.empty();
  }

  void forget(const std::string& name) override {
    Cgroup::remove(name);
    Files(directory_, name).remove();
  }

  std::vector<int> claim_ports(ReservationId reservation, size_t count) override {
    std::vector<int> numbers;
    for (std::optional<PortClaim> port; numbers.size() < count && (port = claim_port());) {
      numbers.push_back(port->number);
      ports_.emplace(reservation, std::move(port->claim));
    }
    return numbers;
  }

  void free_ports(ReservationId reservation) override { ports_.erase(reservation); }

 private:
  EventLoop& loop_;
  Path directory_;
  std::multimap<ReservationId, Fd> ports_;
};

}  // namespace

void run_agent(const Path& directory, const std::string& name, bool declared) {
  become_helper();
  make_private_directory(directory);
  const Fd lock = wait_for_lock(directory / "agent.lock");  // The last agent may still be leaving.

  EventLoop loop;
  const auto exits = loop.on_signals({SIGCHLD}, [](int) { reap(); });
  RealMachine machine(loop, directory);
  std::optional<Agent> agent;
  const auto report = [&](Condition condition) {
    if (agent) return agent->report(std::move(condition));
    agent.emplace(loop, machine, Hello{name, boot_id(), std::move(condition)}, loop.link(Fd(handed_fd)),
                  [&] { loop.stop(); });
  };
  std::optional<Lookout> lookout;
  if (declared) {
    report({});
  } else {
    lookout.emplace(loop, name, directory.native(), report);
  }
  loop.run();
  const bool idle = agent && agent->idle();
  lookout.reset();
  agent.reset();
  if (idle) await_children(2s);
}

void run_supervisor(const Path& directory, const std::string& name) {
  become_helper();
  adopt_orphans();
  const Files files(directory, name);
  Journal journal(files.journal);
  EventLoop loop;
  DeviceLocks locks(directory.native());
  Supervisor supervisor(
      loop, journal, process_executor(loop, name), [&](const Strings& ids) { return locks.hold(ids); },
      [&] { loop.stop(); });
  const auto agents =
      loop.on_connection(Fd(handed_fd), [&](Fd socket) { supervisor.adopt(loop.link(std::move(socket))); });
  const auto signals = loop.on_signals(
      {SIGTERM, SIGINT}, [&](int number) { supervisor.give_up("its supervisor got " + signal_name(number)); });
  loop.run();
  if (supervisor.idle()) files.remove();
}

}  // namespace allot
