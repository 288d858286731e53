#pragma once

#include <optional>

#include "devices/survey.h"

// What the two ways of asking, NVML and nvidia-smi, have in common.
namespace allot::nvidia {

struct MigInstance {
  std::string id;
  std::string profile;  ///< "3g.40gb", if known.
  size_t gpu_instance = 0;
  size_t compute_instance = 0;
  Bytes memory = 0;
  Reading reading;
};

/// A whole card.
struct Card {
  Device device;
  Reading reading;
  std::string address;
  std::optional<size_t> minor;  ///< Of its device node: a third numbering, beside NVML's and the bus's.
  bool mig_enabled = false;     ///< Then only its instances can be used.
  std::vector<MigInstance> instances;
  bool remapping_failed = false;
};

/// Puts the cards in the order of the bus, which is CUDA's once it is told so. `linked` takes positions in `cards`.
Survey survey_of(const std::vector<Card>& cards, const std::function<bool(size_t, size_t)>& linked);

/// Whether the driver's error of this number means that the card needs a reset or repair, and not just that one
/// program went wrong.
bool is_fatal_xid(std::uint64_t xid);

}  // namespace allot::nvidia
