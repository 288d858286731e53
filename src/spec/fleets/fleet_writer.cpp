#include <algorithm>

#include "spec/fleets/fleet_file.h"
#include "spec/fleets/tenant_list.h"
#include "syntax/draft.h"

namespace allot {
namespace {

Tree attributes_of(const Attributes& attributes) {
  Tree map = Tree::map();
  for (const auto& [name, values] : attributes)
    map.add(name, values.size() == 1 ? to_tree(values.front()) : to_tree(values));
  return map;
}

bool alike(const Device& a, const Device& b) {
  return a.kind() == b.kind() && a.memory == b.memory && a.attributes == b.attributes;
}

/// `first_index` is the one that a reader will give the first of these.
Tree entry_for(std::span<const Device> devices, size_t first_index) {
  const Device& first = devices.front();
  Strings ids;
  std::map<size_t, std::vector<size_t>> islands;
  for (const Device& device : devices) {
    if (device.island) islands[*device.island].push_back(first_index + ids.size());
    ids.push_back(device.id);
  }
  Tree indices = Tree::list();
  for (const auto& [island, members] : islands) indices.push(to_tree(members));
  return Draft()
      .put("vendor", first.vendor)
      .put("type", first.type)
      .put("model", first.model)
      .put("count", devices.size())
      .put_if(first.memory > 0, "memory", format_size(first.memory))
      .put("attributes", attributes_of(first.attributes))
      .put_if(std::ranges::count(devices, first.numa, &Device::numa) == std::ssize(devices), "numa", first.numa)
      .put("islands", indices)
      .put_if(!first.id.empty(), "ids", ids)
      .tree();
}

Tree entry_for(const Node& node) {
  std::vector<Tree> entries;
  std::map<std::string, size_t> counts;
  for (auto first = node.devices.begin(); first != node.devices.end();) {
    const auto end =
        std::find_if_not(first, node.devices.end(), [&](const Device& other) { return alike(*first, other); });
    size_t& count = counts[first->vendor + '/' + first->type];
    entries.push_back(entry_for({first, end}, count));
    count += end - first;
    first = end;
  }
  return Draft()
      .put("name", node.name)
      .put_if(node.address != node.name, "address", node.address)
      .put_if(node.cpus > 0, "cpus", Thousandths{node.cpus})
      .put_if(node.memory > 0, "memory", format_size(node.memory))
      .put("attributes", attributes_of(node.attributes))
      .put("devices", entries)
      .tree();
}

}  // namespace

Tree write_fleet(const std::vector<Node>& nodes, const std::vector<Tenant>& tenants, const Location& origin) {
  std::vector<Tree> entries;
  for (const Node& node : nodes) entries.push_back(entry_for(node));
  return Draft(origin).put("nodes", entries).put("tenants", write_tenants(tenants)).tree();
}

}  // namespace allot
