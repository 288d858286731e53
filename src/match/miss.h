#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/job.h"
#include "model/node.h"

namespace allot {

/// Why a node cannot serve one rank of a group.
struct Miss {
  /// From the farthest miss to the nearest.
  enum class Kind : std::uint8_t {
    no_such_device,
    node_test,
    device_test,
    too_few,
    models_differ,
    not_linked,
    needs_overlap,
    cpus,
    memory,
    busy,  ///< Not now, where all of the above mean never.
    none,
  };

  Kind kind = Kind::none;
  std::int64_t amount = 0;  ///< What is offered, as a number: among misses of one kind, more is nearer.
  std::string offered;
  std::string help;
};

/// Nothing unless the node could never serve the group, however idle.
/// Needs that each fit alone but not together are left for placement to find.
std::optional<Miss> find_miss(const Node& node, const Group& group);

/// Why each model that answers to the need's name is turned down: "RTX 4090 is too small: ...".
Strings describe_rejected(const Node& node, const Need& need);
/// "2 NVIDIA H100, 1 Tesla T4".
std::string describe_devices(const Node& node, const DeviceSet& devices);

}  // namespace allot
