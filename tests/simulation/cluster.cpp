#include "simulation/cluster.h"

#include "os/log.h"

namespace allot::simulation {
namespace {

constexpr auto tenants = "tenants: [{name: a, cells: [{size: 2}]}, {name: b, cells: [{size: 2}]}]";

Path store_in(const World& world) { return world.directory / "state.sqlite"; }

}  // namespace

Cluster::Running::Running(World& world, Disk& disk, SiteTransport& transport, const Settings& settings,
                          Server::Hooks hooks)
    : store(store_in(world)),
      logs(disk, store),
      local_nodes(settings, "own"),
      server(world.timeline, store, logs, local_nodes, transport, {settings}, with_notify(world, std::move(hooks))) {}

Server::Hooks Cluster::Running::with_notify(World& world, Server::Hooks hooks) {
  hooks.notify = [this, &world](const Notification& notification, const auto& done) {
    const Variables& env = notification.context.environment;
    if (env.at("ALLOT_STATE") != "blocked") ++world.notifications[env.at("ALLOT_JOB")];
    notify_commands.emplace_back(world.timeline.alarm([done] { done(""); }))->set(world.timeline.now() + 1s);
  };
  return hooks;
}

Cluster::Cluster(World& world)
    : world_(world),
      settings_{.fleet_file = "fleet.yaml",
                .fleet = two_gpu_fleet("own") + (world.has_tenants ? tenants : ""),
                .rehearsal = true,
                .cutoff = world.cutoff},
      engine_(world, std::bind_front(&Cluster::dial_as_pilot, this)),
      start_(world.timeline.alarm([this] {
        running_ =
            std::make_unique<Running>(world_, disk_, engine_, settings_, Server::Hooks{[this] { ready_ = true; }});
      })) {
  start_->set(at_once);
  add_host("own", false);
  add_host("east", true);
  add_host("west", true);
}

void Cluster::add_host(const std::string& name, bool is_remote) {
  const auto dial = [this, is_remote](std::unique_ptr<Link> link) {
    if (is_remote ? !ready_ : !running_) return false;
    running_->server.agents().add(std::move(link), is_remote ? std::optional(AgentIdentity{"token"}) : std::nullopt);
    return true;
  };
  hosts_.push_back(std::make_unique<Host>(world_, two_gpu_node(name), is_remote, dial));
}

bool Cluster::dial_as_pilot(const std::string& name, std::unique_ptr<Link> link) {
  if (!ready_) return false;
  const std::vector<TokenRecord> tokens = running_->store.tokens.all();
  const auto token = std::ranges::find(tokens, name, &TokenRecord::name);
  if (token == tokens.end()) throw NotFound("the token was revoked");
  Server& server = running_->server;
  server.agents().add(std::move(link), server.pilots().identity_for({token->user, Role::agent, name, token->pilot}));
  return true;
}

void Cluster::crash_server() {
  log("fault: the server crashes");
  for (const auto& host : hosts_) host->break_link();
  engine_.break_links();
  ready_ = false;
  running_ = nullptr;
  if (world_.plant == Plant::forgetful_disk) remove_file(store_in(world_));
  start_->set(world_.timeline.now() + world_.timeline.up_to(20s));
}

void Cluster::impair() {
  Timeline& timeline = world_.timeline;
  Host& host = *hosts_[timeline.below(std::ssize(hosts_))];
  switch (timeline.below(3)) {
    case 0: log("fault: the disk is full"); return disk_.fill(timeline.up_to(1min));
    case 1: log("fault: the server is out of descriptors"); return disk_.fail_opens(timeline.up_to(1min));
    default:
      // One that hangs beyond the cutoff could not stop its task before that starts elsewhere.
      if (host.is_remote() && world_.harsh) return;
      log("fault: {} has a supervisor hang", host.name());
      return host.hang_a_supervisor(Duration(timeline.below(world_.harsh ? 200'000 : 30'000)));
  }
}

void Cluster::strike() {
  Timeline& timeline = world_.timeline;
  Host& host = *hosts_[timeline.below(std::ssize(hosts_))];
  const auto tell = [&](std::string_view fault) { log("fault: {} {}", host.name(), fault); };
  if (timeline.one_in(2)) impair();
  if (world_.has_site && timeline.one_in(10)) return engine_.preempt_a_pilot();
  switch (timeline.below(world_.harsh ? 8 : 5)) {
    case 0: return crash_server();
    case 1: tell("loses its link"); return host.break_link();
    case 2: tell("loses its agent"); return host.kill_agent();
    case 3: tell("has a device fail"); return host.break_a_device();
    case 4:
      if (!host.is_remote()) return;
      tell("is cut off");
      // Often enough for its tasks to be given to another node.
      return host.cut_off(timeline.one_in(3) ? Duration(1min) : timeline.up_to(1min));
    case 5: tell("loses a supervisor"); return host.kill_a_supervisor();
    case 6:
      tell("restarts");
      if (!host.is_remote()) crash_server();
      return host.reboot();
    default:
      if (!host.is_remote()) return;
      tell("runs out of time");
      return host.expire();
  }
}

}  // namespace allot::simulation
