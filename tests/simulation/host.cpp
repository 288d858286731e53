#include "simulation/host.h"

#include <numeric>

#include "agent/link/uplink.h"
#include "spec/fleets/fleet_file.h"

namespace allot::simulation {

std::string two_gpu_fleet(const std::string& name) {
  return "nodes: [{name: " + name + ", cpus: 4, devices: [{vendor: nvidia, type: gpu, count: 2, memory: 80GB}]}]\n";
}

Node two_gpu_node(const std::string& name) {
  return read_fleet(two_gpu_fleet(name), {}, FleetUse::whole).nodes.front();
}

Host::Host(World& world, Node node, bool is_remote, Dial dial, std::function<void()> dismissed)
    : world_(world),
      node_(std::move(node)),
      is_remote_(is_remote),
      dial_(std::move(dial)),
      dismissed_(std::move(dismissed)),
      to_server_{is_remote ? 100ms : 2ms} {
  to_server_.copies = [&world](std::string_view frame) {
    if (world.plant == Plant::silence && frame.starts_with("ended ") && world.timeline.one_in(10)) return 0;
    return world.plant == Plant::echo && frame.starts_with("lease ") ? 2 : 1;
  };
  for (const Device& device : node_.devices) readings_.push_back({device.id});
  redial_->set(at_once);
}

void Host::dial() {
  Timeline& timeline = world_.timeline;
  wire_ = std::make_shared<Wire>(timeline, to_server_);
  if (timeline.now() < to_server_.dead_until || !dial_(wire_->end(0))) return redial_->set(timeline.now() + 300ms);
  Hello hello{node_.name, std::to_string(boots_), {node_, readings_}};
  std::unique_ptr<Link> link = wire_->end(1);
  if (is_remote_) {
    hello.users = {"all"};
    hello.agent = node_.name;
    link = std::make_unique<Uplink>(timeline, std::move(link), world_.cutoff, [this](const Dismiss& dismissal) {
      require(dismissal.error.empty(), "an agent was turned away: {}", dismissal.error);
      dismissed_ ? dismissed_() : world_.timeline.then([this] { kill_everything(); });
    });
  }
  uplink_ = link.get();
  agent_ = std::make_unique<Agent>(timeline, *this, std::move(hello), std::move(link), [this] { end_agent(); });
  timeline.after(4s, [this, wire = std::weak_ptr(wire_)] {
    require(wire.lock() != wire_ || !agent_ || agent_->has_greeted(), "the agent of {} does not join", name());
  });
}

void Host::end_agent() {
  agent_ = nullptr;
  redial_->set(world_.timeline.now() + world_.timeline.up_to(is_remote_ ? 20s : 2s));
}

void Host::break_link() {
  if (wire_) wire_->cut();
}

void Host::kill_agent() {
  break_link();
  for (const auto& [name, post] : posts_) {
    if (post.wire) post.wire->cut();
  }
  end_agent();
}

void Host::kill_a_supervisor() {
  if (!posts_.empty()) kill_supervisor(std::next(posts_.begin(), world_.timeline.below(std::ssize(posts_)))->first);
}

void Host::hang_a_supervisor(Duration time) {
  if (posts_.empty()) return;
  const std::string& name = std::next(posts_.begin(), world_.timeline.below(std::ssize(posts_)))->first;
  to_supervisors_.at(name).dead_until = world_.timeline.now() + time;
}

/// Its keeper kills what it leaves, unless the agent is quicker.
void Host::kill_supervisor(const std::string& name) {
  Post& post = posts_.at(name);
  if (post.wire) post.wire->cut();
  post = {};
  world_.timeline.after(world_.timeline.up_to(500ms), [this, name] { kill_orphans_of(name); });
}

void Host::kill_everything() {
  kill_agent();
  for (auto& [name, post] : posts_) {
    kill_supervisor(name);
    processes_.kill_those_of(name);
  }
}

/// Journals are never flushed, so any part of one may be gone.
void Host::reboot() {
  kill_everything();
  ++boots_;
  for (const auto& [name, post] : posts_) {
    const auto size = static_cast<std::int64_t>(file_size(journal_of(name)));
    resize_file(journal_of(name), world_.timeline.below(size + 1));
  }
}

void Host::power_off() {
  kill_everything();
  redial_->set(never);
}

void Host::break_a_device() {
  const auto device = static_cast<size_t>(world_.timeline.below(std::ssize(readings_)));
  set_fault(device, "it has fallen off the bus");
  world_.timeline.after(world_.timeline.up_to(30s), [this, device] { set_fault(device, ""); });
}

void Host::set_fault(size_t device, const std::string& fault) {
  readings_[device].fault = fault;
  if (agent_) agent_->report({.readings = readings_});
}

void Host::expire() {
  if (agent_ && agent_->has_greeted()) uplink_->send(encode(Leaving{"its time is nearly up"}));
  world_.timeline.after(world_.timeline.up_to(10s), [this] { kill_everything(); });
}

Strings Host::supervisors() {
  Strings names;
  for (const auto& [name, post] : posts_) names.push_back(name);
  return names;
}

std::string Host::start_supervisor() {
  std::string name = fmt::format("{}-{}", node_.name, ++supervisors_started_);
  to_supervisors_[name] = {2ms};
  Post& post = posts_[name];
  post.journal = std::make_unique<Journal>(journal_of(name));
  post.supervisor = std::make_unique<Supervisor>(
      world_.timeline, *post.journal, processes_.executor_for(name), [](const Strings&) { return true; },
      [this, name] { world_.timeline.then([this, name] { leave(name); }); });
  return name;
}

void Host::leave(const std::string& name) {
  const auto post = posts_.find(name);
  if (post == posts_.end() || !post->second.supervisor) return;
  if (post->second.supervisor->idle()) {
    posts_.erase(post);
    remove_file(journal_of(name));
  } else {
    post->second = {};
  }
}

std::unique_ptr<Link> Host::reach(const std::string& name) {
  Post& post = posts_.at(name);
  if (!post.supervisor) return nullptr;
  post.wire = std::make_shared<Wire>(world_.timeline, to_supervisors_.at(name));
  post.backlog.push_back(post.wire->end(0));
  world_.timeline.after(world_.timeline.up_to(5ms), [this, name] { accept(name); });
  return post.wire->end(1);
}

void Host::accept(const std::string& name) {
  const auto found = posts_.find(name);
  if (found == posts_.end() || found->second.backlog.empty()) return;
  if (const Duration hang = to_supervisors_.at(name).dead_until - world_.timeline.now(); hang > 0s)
    return world_.timeline.after(hang, [this, name] { accept(name); });
  Post& post = found->second;
  post.supervisor->adopt(std::move(post.backlog.front()));
  post.backlog.pop_front();
}

bool Host::kill_orphans_of(const std::string& name) {
  return world_.plant != Plant::no_sweep && processes_.kill_those_of(name);
}

std::vector<int> Host::claim_ports(ReservationId /*reservation*/, size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 20'000);
  return numbers;
}

}  // namespace allot::simulation
