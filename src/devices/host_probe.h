#pragma once

#include "model/node.h"

namespace allot {

/// This machine without its devices, within the affinity, cpuset and cgroup limits of this process.
Node discover_host();

}  // namespace allot
