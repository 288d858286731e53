#include "server/fleet_views.h"

#include <algorithm>

namespace allot {
namespace {

Tree view_attributes(const Attributes& attributes) {
  Tree map = Tree::map();
  for (const auto& [name, values] : attributes)
    map.add(name, values.size() == 1 && name != "runtimes" ? to_tree(values.front()) : to_tree(values));
  return map;
}

NodeView view_node(const Scheduler& scheduler, NodeId id) {
  const Node& node = scheduler.fleet().node(id);
  const Free& free = scheduler.ledger().free(id);
  const bool open = scheduler.ledger().is_open(id);
  NodeView view{.name = node.name,
                .state = open ? "up" : "away",
                .declared = node.cores.empty(),
                .cpus = {node.cpus},
                .free_cpus = {std::max<Milli>(free.cpus, 0)},
                .memory_mib = node.memory / mebibyte,
                .free_memory_mib = std::max<Bytes>(free.memory, 0) / mebibyte,
                .attributes = view_attributes(node.attributes)};
  for (const Device& device : node.devices) {
    const Thousandths reserved = share_of(device, device.capacity() - free.room[view.devices.size()]);
    view.devices.push_back({node.name,
                            device.index,
                            device.id,
                            device.vendor,
                            device.type,
                            device.model,
                            device.memory / mebibyte,
                            open ? "healthy" : "unknown",
                            device.declared,
                            reserved,
                            {},
                            device.island,
                            device.numa,
                            view_attributes(device.attributes)});
  }
  for (const Reservation* reservation : scheduler.reservations().on(id)) {
    ++view.tasks;
    for (const DeviceClaim& claim : reservation->seat.claim.devices) {
      std::vector<JobId>& holders = view.devices[claim.slot].held_by;
      if (std::ranges::count(holders, reservation->job) == 0) holders.push_back(reservation->job);
    }
  }
  return view;
}

}  // namespace

std::vector<NodeView> view_nodes(const Scheduler& scheduler) {
  std::vector<NodeView> nodes;
  for (NodeId id = 0; id < scheduler.fleet().nodes().size(); ++id) {
    NodeView view = view_node(scheduler, id);
    if (view.cpus.value > 0 || view.tasks > 0) nodes.push_back(std::move(view));  // Not a retired node that is done.
  }
  std::ranges::sort(nodes, in_natural_order, &NodeView::name);
  return nodes;
}

Thousandths share_of(const Device& device, Charge charge) {
  const Charge thousandth = device.capacity() / one_whole;
  return {(charge + thousandth - 1) / thousandth};
}

}  // namespace allot
