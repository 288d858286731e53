#pragma once

#include "devices/survey.h"

namespace allot::amd {

/// The GPUs among the `nodes` of the kernel driver's topology, in ROCr's order. If `live`, they are this machine's,
/// and the rest of /sys adds names, readings and health.
Survey read_kfd(const Path& nodes, bool live);

/// The name under which a card with this PCI device id is sold; empty if it is not known.
std::string model_of(std::uint64_t pci_device);
/// As ROCr writes it; empty for a card that has none.
std::string id_of(std::uint64_t unique_id);

}  // namespace allot::amd
