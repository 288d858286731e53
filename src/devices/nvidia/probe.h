#pragma once

#include "devices/probe.h"

namespace allot::nvidia {

/// The GPUs that NVML reports, in the order of their PCI addresses; none if there is no driver.
Discovery discover();

}  // namespace allot::nvidia
