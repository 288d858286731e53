#include "server/process/main.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "os/cgroup/fence.h"
#include "os/host.h"
#include "os/limits.h"
#include "os/log.h"
#include "os/process/process.h"
#include "os/socket.h"
#include "server/process/listeners.h"
#include "server/process/local_agents.h"
#include "server/process/notify_commands.h"
#include "server/process/reception.h"
#include "server/process/succession.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

Fd lock_home(const Home& home) {
  Fd lock = try_lock(home.server_lock());
  if (!lock) fail("another server is using {}", home.root().string());
  return lock;
}

void sign_lock(const Fd& lock, const Home& home, Reserve& reserve) {
  const std::string host = host_name();
  const auto sign = [&] {
    return pwrite(lock.get(), host.data(), host.size(), 0) == std::ssize(host) &&
           ftruncate(lock.get(), std::ssize(host)) == 0 && fsync(lock.get()) == 0;
  };
  while (!sign()) {
    if ((errno != ENOSPC && errno != EDQUOT) || !reserve.draw()) fail_to("write " + home.server_lock().string());
  }
}

/// From here, the processes of another host can be neither seen nor stopped.
void claim_for_this_host(Store& store, const Home& home, bool take_over) {
  const std::string last = store.settings.get("host").value_or(Tree::of(host_name())).text();
  if (last != host_name() && !take_over && !store.history.open_reservations().empty()) {
    fail(
        "{0} has tasks that may still run on the host {1}; use allot there, or give this host its own ALLOT_HOME. If "
        "{1} is gone for "
        "good, run 'allot server start --take-over'",
        home.root().string(), last);
  }
  store.settings.set("host", Tree::of(host_name()));
}

/// A server that crashed or stepped aside comes back as it was. After `server stop` it starts afresh, except that
/// merely looking at the jobs that were left must neither run them nor move them to another fleet, and that sites still
/// need its port, and may need it to keep off a login node.
Server::Terms agree_terms(Store& store, const Home& home, const StartRequest& request) {
  const bool stopped = exists(home.stop_mark());
  const bool paused = request.only_to_stop || (stopped && request.on_demand && !store.jobs.unfinished().empty());
  const auto stored = from_tree<Settings>(store.settings.get("settings").value_or(Tree::map()));
  const bool stays = !request.on_demand || (!stopped && store.settings.get("stays").value_or(to_tree(false)).boolean());
  const bool is_as_before = !stopped || paused || (request.on_demand && !store.sites.all().empty());
  Server::Terms terms{request.settings.value_or(is_as_before ? stored : Settings{}),
                      stays ? std::nullopt : std::optional(request.idle), paused};
  store.settings.set("settings", to_tree(terms.settings));
  store.settings.set("stays", to_tree(stays));
  return terms;
}

Path reserve_in(const Home& home) { return home.root() / "reserve"; }

void vacate(const Home& home, Server::Departure why) {
  if (why == Server::Departure::stopped) open_file(home.stop_mark(), O_WRONLY | O_CREAT);
  remove_file(home.socket());
  // Each batch job has a home of its own, and their reserves would add up.
  if (!batch_job_in(own_environment()).empty()) remove_file(reserve_in(home));
}

void serve(EventLoop& loop, const Home& first_home, Reserve& reserve, const StartRequest& request, Bequest bequest,
           const std::function<void(const ServerStatus&)>& ready) {
  Store store(first_home.database(), &reserve);
  HomeWatch home_watch(first_home);
  const Home& home = home_watch.last();
  claim_for_this_host(store, home, request.take_over);
  const Server::Terms terms = agree_terms(store, home, request);
  LogFiles log_files(home.task_logs());
  Logs logs(log_files, store);
  Listeners listeners(loop, home, store, terms.settings.listen);
  Fd shared = terms.settings.share.empty() ? Fd() : listen_for_all_at(terms.settings.share);
  LocalNodes local_nodes(terms.settings, host_name(), listeners.public_host());

  std::function<void()> open_listeners;
  std::function<void()> hand_over;
  const auto leave = [&](Server::Departure why) {
    if (why == Server::Departure::restarting) hand_over();
    if (home_watch.find() != nullptr && why != Server::Departure::restarting) vacate(home, why);
    if (!terms.settings.share.empty()) remove_file(terms.settings.share);
    loop.stop();
  };
  const auto resumed = [&] {
    if (home_watch.find() != nullptr) remove_file(home.stop_mark());
  };
  NotifyCommands notify(loop);
  std::function<void()> sweep_files;
  Server server(loop, store, logs, local_nodes, listeners, terms,
                {[&] { open_listeners(); }, resumed, leave, std::bind_front(&NotifyCommands::run, &notify),
                 [&] { sweep_files(); }});
  FileKeeper files(loop, server.state(), home.files());
  sweep_files = [&] { files.sweep(); };
  hand_over = [&] { leave_bequest(home, {server.sessions().save(), listeners.copy_of_portal()}); };
  LocalAgents agents(loop, home_watch, local_nodes, server.agents());

  const std::string own_socket = "unix://" + home.socket().string();
  const Identity identity{getpid(),
                          listeners.url().empty() ? own_socket : listeners.url(),
                          own_socket,
                          listeners.fingerprint(),
                          listeners.join_url(),
                          [&] { return listeners.open_portal(); },
                          files};
  Reception reception(loop, server, identity);
  std::unique_ptr<Subscription> clients;
  std::unique_ptr<Subscription> others;
  open_listeners = [&] {
    agents.keep_alive();
    if (!terms.paused) resumed();
    clients =
        loop.on_connection(listen_at(home.socket()), [&](Fd socket) { reception.serve_owner(std::move(socket)); });
    if (shared)
      others = loop.on_connection(std::move(shared), [&](Fd socket) { reception.serve_anyone(std::move(socket)); });
    listeners.open([&](std::unique_ptr<Stream> stream) { reception.serve_by_token(std::move(stream)); },
                   [&] { server.state().ask_for_cycle(); });
    if (bequest.portal) listeners.serve_portal(std::move(bequest.portal));
    server.sessions().restore(std::exchange(bequest.sessions, {}), server.state().accounts);
    server.note_use();
    log("allot {} serves {}", ALLOT_VERSION, identity.url);
    ready(status_of(server, identity));
  };
  const auto maintain = [&](const Home& found) {
    if (reserve.is_low()) server.state().ask_for_cycle();  // Jobs wait for it.
    reserve.refill();
    log_files.use(found.task_logs());  // Someone who makes room may have removed it.
  };
  home_watch.watch(loop, maintain, [&] {
    log("the home {} has been deleted, so the server stops its tasks and leaves", home.root().string());
    server.stop();
  });
  const auto signals = loop.on_signals({SIGINT, SIGTERM}, [&](int) { server.stop(); });
  try {
    loop.run();
  } catch (const std::exception& error) {
    // Said here, while the connections are still open, so that a client that sees them close finds the cause.
    log("the server cannot go on: {}", error.what());
    throw;
  }
}

}  // namespace

void run_server(const Home& home, const StartRequest& request, Fd bequest,
                const std::function<void(const ServerStatus&)>& ready) {
  umask(S_IRWXG | S_IRWXO);
  if (request.on_demand) shed_limits();
  // Some batch systems grant CPUs by affinity alone.
  if (request.on_demand && batch_job_in(own_environment()).empty()) shed_affinity();
  raise_open_file_limit();
  make_way_for_cgroups();
  const Fd lock = lock_home(home);
  Reserve reserve(reserve_in(home));
  sign_lock(lock, home, reserve);
  EventLoop loop;
  serve(loop, home, reserve, request, open_bequest(std::move(bequest)), ready);
  loop.drain(1s);
  await_children(5s);
  log("the server has left");
}

}  // namespace allot
