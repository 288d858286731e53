#include "spec/fleets/fleet_file.h"

#include <algorithm>
#include <set>

#include "devices/facts.h"
#include "model/value.h"
#include "spec/fields.h"
#include "spec/fleets/tenant_list.h"
#include "syntax/yaml.h"

namespace allot {
namespace {

constexpr std::int64_t most_nodes = 100'000;

const Strings built_in{"name", "cpus", "vendor", "type", "model", "id", "index", "memory"};

void read_attribute(const Tree& entry, Attributes& attributes) {
  const std::string name = lower(entry.key());
  if (std::ranges::count(built_in, name) > 0)
    reject_at(entry.where(), "'{}' is built in, and cannot be a custom attribute", name);
  for (const Tree& item : entry.items()) {
    if (holds_versions(name) && !name.ends_with("version") && !read_version(item.text())) {
      reject_at(item.where(), "{}: {} is not a version such as 8.6 or 12.4.1; write several as a list in brackets",
                name, quote(item.text()));
    }
    attributes[name].push_back(item.text());
  }
}

Attributes read_attributes(const Fields& fields, std::initializer_list<std::string_view> shortcuts) {
  Attributes attributes;
  for (const std::string_view key : shortcuts) {
    if (const Tree* entry = fields.find(key)) read_attribute(*entry, attributes);
  }
  if (const Tree* custom = fields.find("attributes")) {
    for (const Tree& entry : custom->entries()) read_attribute(entry, attributes);
  }
  return attributes;
}

/// Links the devices of one entry, which are the last `count` of the node's so far.
void read_islands(const Fields& fields, std::vector<Device>& devices, size_t count) {
  const std::span<Device> own = std::span(devices).last(count);
  const auto first = static_cast<std::int64_t>(own.front().index);
  for (const Tree& island : fields.items("islands")) {
    if (!island.is_list()) reject_at(island.where(), "islands are lists of indices, as in [[0, 1], [2, 3]]");
    std::optional<size_t> number;
    for (const Tree& member : island.items()) {
      const auto index =
          read_scalar(member, [&](std::string_view text) { return parse_integer(text, 0, DeviceSet::capacity); });
      if (index < first || index >= first + std::ssize(own)) {
        reject_at(member.where(), "islands: {} is not one of these devices, whose indices are {} to {}", index, first,
                  own.back().index);
      }
      Device& device = own[index - first];
      if (device.island) reject_at(member.where(), "islands: device {} appears twice", index);
      device.island = number = number.value_or(&device - devices.data());
    }
  }
}

Node named(Node node, const std::string& name) {
  node.name = name;
  if (node.address.empty()) node.address = name;
  for (Device& device : node.devices) {
    if (device.id.empty()) device.id = fmt::format("{}-{}-{}-{}", name, device.vendor, device.type, device.index);
  }
  return node;
}

std::vector<Node> read_nodes(const Tree& tree, FleetUse use) {
  const Fields fields(tree, "node", {"name", "count", "cpus", "memory", "address", "attributes", "devices"});
  const std::string name = read_word(fields.required("name"));
  if (use == FleetUse::whole) static_cast<void>(fields.required("cpus"));
  Node node{.address = fields.text("address"),
            .cpus = fields.read("cpus", parse_thousandths).value_or(0),
            .memory = fields.read("memory", parse_size).value_or(0),
            .attributes = read_attributes(fields, {}),
            .declared = true};
  for (const Tree& item : fields.items("devices")) read_devices(item, node.devices);

  const auto count = fields.integer("count", 1, most_nodes);
  if (!count) return {named(node, name)};
  std::vector<Node> nodes;
  for (std::int64_t i = 0; i < *count; ++i) nodes.push_back(named(node, fmt::format("{}-{}", name, i)));
  return nodes;
}

}  // namespace

void read_devices(const Tree& tree, std::vector<Device>& devices) {
  const Fields fields(tree, "device",
                      {"vendor", "type", "model", "count", "ids", "memory", "capability", "driver", "cuda", "runtimes",
                       "arch", "islands", "numa", "attributes"});
  Device device{.vendor = canonical_vendor(read_word(fields.required("vendor"))),
                .type = lower(read_word(fields.required("type"))),
                .model = fields.text("model"),
                .memory = fields.read("memory", parse_size).value_or(0),
                .attributes = read_attributes(fields, {"capability", "driver", "cuda", "runtimes", "arch"}),
                .numa = fields.integer("numa", 0, CoreSet::capacity),
                .declared = true};
  const Strings ids = fields.words("ids");
  const auto count =
      static_cast<size_t>(fields.integer("count", 1, DeviceSet::capacity).value_or(std::max<size_t>(ids.size(), 1)));
  if (!ids.empty() && ids.size() != count)
    reject_at(tree.where(), "there are {} for {}", counted(ids.size(), "id"), counted(count, "device"));
  if (devices.size() + count > DeviceSet::capacity)
    reject_at(tree.where(), "a node may have at most {} devices", DeviceSet::capacity);
  device.index = std::ranges::count_if(
      devices, [&](const Device& other) { return other.vendor == device.vendor && other.type == device.type; });
  for (size_t i = 0; i < count; ++i, ++device.index) {
    device.id = ids.empty() ? "" : ids[i];
    if (!ids.empty() && std::ranges::count(devices, device.id, &Device::id) > 0)
      reject_at(tree.where(), "the id {} appears twice", quote(device.id));
    apply_vendor_rules(devices.emplace_back(device));
  }
  read_islands(fields, devices, count);
}

FleetReading read_fleet(std::string_view bytes, const Location& source, FleetUse use) {
  return read_fleet(parse_documents(bytes, source), source, use);
}

FleetReading read_fleet(const std::vector<Tree>& documents, const Location& source, FleetUse use) {
  FleetReading fleet;
  std::set<std::string> names;
  for (const Tree& document : documents) {
    const Fields fields(document, "fleet", {"nodes", "tenants"});
    if (!fields.items("tenants").empty()) fleet.tenants = read_tenants(fields.items("tenants"));
    for (const Tree& item : fields.items("nodes")) {
      for (Node& node : read_nodes(item, use)) {
        if (!names.insert(lower(node.name)).second)
          reject_at(item.where(), "two nodes are named {}; rename one, or use 'count'", quote(node.name));
        if (std::ssize(names) > most_nodes) reject_at(item.where(), "a fleet may have at most {} nodes", most_nodes);
        fleet.nodes.push_back(std::move(node));
      }
    }
  }
  if (fleet.nodes.empty()) reject_at(source, "the fleet has no nodes; list them under 'nodes:'");
  return fleet;
}

Node with_declared(Node found, const Node& declared) {
  if (declared.cpus > 0) found.cpus = declared.cpus;
  if (declared.memory > 0) found.memory = declared.memory;
  if (declared.address != declared.name) found.address = declared.address;
  for (const auto& [name, values] : declared.attributes) found.attributes[name] = values;
  for (Device extra : declared.devices) {
    if (extra.island) *extra.island += DeviceSet::capacity;  // Clear of the numbers that discovery gave.
    const auto same =
        std::ranges::find_if(found.devices, [&](const Device& device) { return device.same_place_as(extra); });
    if (same == found.devices.end()) {
      if (found.devices.size() < DeviceSet::capacity) found.devices.push_back(std::move(extra));
      continue;
    }
    for (const auto& [name, values] : extra.attributes) same->attributes[name] = values;
    apply_vendor_rules(*same);
    if (extra.island) same->island = extra.island;
    if (extra.numa) same->numa = extra.numa;
    if (same->memory == 0) same->memory = extra.memory;
  }
  return found;
}

}  // namespace allot
