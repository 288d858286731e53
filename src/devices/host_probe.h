#pragma once

#include <optional>
#include <string>

#include "model/node.h"

namespace allot {

/// This machine without its devices, within the affinity, cpuset and cgroup limits of this process.
Node discover_host();

/// The NUMA node of the PCI device at an address such as "0000:3b:00.0", if the kernel knows it.
std::optional<size_t> numa_of_pci_device(const std::string& address);

}  // namespace allot
