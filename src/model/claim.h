#pragma once

#include <vector>

#include "model/node.h"

namespace allot {

struct DeviceClaim {
  Slot slot = 0;
  Charge charge = 0;

  auto operator<=>(const DeviceClaim&) const = default;
};

/// What one task holds of its node.
struct Claim {
  Milli cpus = 0;
  Bytes memory = 0;
  std::vector<DeviceClaim> devices;  ///< Ascending.
  std::vector<size_t> cores;         ///< Positions in `Node::cores`; empty unless the task is pinned.
  Strings labels;                    ///< From `distinct`.

  bool operator==(const Claim&) const = default;
};

/// What a task is held to, where its node can.
struct Limits {
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  Strings denied_files;
};

}  // namespace allot
