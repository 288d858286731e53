#pragma once

#include "protocol/views.h"
#include "server/nodes.h"

namespace allot {

/// By name.
std::vector<NodeView> view_nodes(const Scheduler& scheduler, const Health& health, const Nodes& known);
/// What is known of a device without a server.
DeviceView view_device(const Node& node, const Device& device);
void add_reading(DeviceView& view, const Reading& reading);

/// How much of the device a charge is, rounded up to thousandths.
Thousandths share_of(const Device& device, Charge charge);

}  // namespace allot
