#pragma once

#include "protocol/views.h"
#include "schedule/scheduler.h"

namespace allot {

/// By name.
std::vector<NodeView> view_nodes(const Scheduler& scheduler);

/// How much of the device a charge is, rounded up to thousandths.
Thousandths share_of(const Device& device, Charge charge);

}  // namespace allot
