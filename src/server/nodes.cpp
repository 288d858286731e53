#include "server/nodes.h"

#include <algorithm>

#include "os/log.h"

namespace allot {

Nodes::Nodes(ServerState& state, Roster& roster, Health& health) : state_(state), roster_(roster), health_(health) {
  // Ties go to the earlier node, so the order must not be that in which agents happen to join.
  for (const std::string& name : roster_.names()) state_.scheduler.put_node({.name = name});
  for (auto& [name, reservation] : state_.store.open_reservations()) {
    const std::optional<NodeRecord> stored = state_.store.node(name);
    if (!stored) throw StoreError("the store has no node " + name);
    roster_.recall(name);
    reservation.seat.node = state_.scheduler.put_node(stored->node);
    state_.scheduler.restore(std::move(reservation));
  }
}

Nodes::Arrival Nodes::join(Hello hello) {
  const std::optional<NodeId> known = state_.scheduler.fleet().find(hello.name);
  const NodeId id = known ? *known : state_.scheduler.put_node({.name = hello.name});
  const std::optional<NodeRecord> stored = state_.store.node(hello.name);
  present_[id].boot_id = hello.boot_id;
  if (!hello.condition.node) hello.condition.node = Node{.name = hello.name};
  update(id, std::move(hello.condition));
  log("node {} has joined, with {}", hello.name, counted(state_.scheduler.fleet().node(id).devices.size(), "device"));
  return {id, stored && stored->boot_id != hello.boot_id};
}

void Nodes::update(NodeId node, Condition condition) {
  if (condition.node) replace(node, std::move(*condition.node), condition.readings);
  Presence& presence = present_.at(node);
  for (const std::string& warning : condition.warnings) {
    if (std::ranges::count(presence.warnings, warning) == 0)
      log("node {}: {}", state_.scheduler.fleet().node(node).name, warning);
  }
  presence.warnings = std::move(condition.warnings);
  presence.notes = std::move(condition.notes);
  health_.take(node, condition.readings);
}

void Nodes::replace(NodeId id, Node found, std::vector<Reading>& readings) {
  Scheduler& scheduler = state_.scheduler;
  Node node = roster_.resolve(std::move(found));
  // A driver that is slow to answer must not make a running task's device look free when it does.
  for (const Reservation* reservation : scheduler.reservations().on(id)) {
    for (const DeviceClaim& claim : reservation->seat.claim.devices) {
      const Device& held = scheduler.fleet().node(id).devices[claim.slot];
      if (std::ranges::count(node.devices, held.id, &Device::id) > 0 || node.devices.size() == DeviceSet::capacity)
        continue;
      node.devices.push_back(held);
      readings.push_back({held.id, "its node no longer reports it"});
    }
  }
  state_.store.put_node({node, present_.at(id).boot_id});
  const bool open = !roster_.is_retired(node.name);
  scheduler.set_open(scheduler.put_node(std::move(node)), open);
  for (const Reservation* reservation : scheduler.reservations().on(id)) state_.store.update_claim(*reservation);
}

void Nodes::leave(NodeId node) {
  log("node {} has gone", state_.scheduler.fleet().node(node).name);
  state_.scheduler.set_open(node, false);
  present_.erase(node);
  state_.touch();
}

Strings Nodes::warnings(bool notes) const {
  Strings all = roster_.warnings();
  for (const auto& [node, presence] : present_) {
    const auto add = [&, name = state_.scheduler.fleet().node(node).name](const std::string& text) {
      all.push_back(fmt::format("{}: {}", name, text));
    };
    std::ranges::for_each(presence.warnings, add);
    if (notes) std::ranges::for_each(presence.notes, add);
  }
  return all;
}

}  // namespace allot
