#pragma once

#include <string_view>
#include <vector>

#include "model/node.h"
#include "model/tenant.h"
#include "syntax/tree.h"

// Reads and writes fleet files, which declare nodes, their devices and tenants.
namespace allot {

struct FleetReading {
  std::vector<Node> nodes;
  std::vector<Tenant> tenants;
};

enum class FleetUse : std::uint8_t {
  whole,     ///< It is all that is known of the nodes, so each needs its CPUs.
  addition,  ///< It adds to nodes that are discovered.
};

/// Rejects bad input with an InputError.
FleetReading read_fleet(std::string_view bytes, const Location& source, FleetUse use);
FleetReading read_fleet(const std::vector<Tree>& documents, const Location& source, FleetUse use);

/// Appends the devices of one entry of a node's `devices`.
void read_devices(const Tree& tree, std::vector<Device>& devices);

/// A fleet file that reads back as these nodes, as far as a fleet file can say.
Tree write_fleet(const std::vector<Node>& nodes, const std::vector<Tenant>& tenants = {}, const Location& origin = {});

/// A discovered node with what its entry in a fleet file adds: attributes, limits on CPUs and memory, further devices,
/// and further facts about the devices that were found at the same index.
Node with_declared(Node found, const Node& declared);

}  // namespace allot
