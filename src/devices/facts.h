#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/job.h"
#include "model/node.h"

namespace allot {

/// What a task may see of one vendor's devices, in the order in which it should see them.
struct Visible {
  std::vector<const Device*> devices;
  bool by_id = false;  ///< Name them by id, where the vendor can, instead of by index.
};

/// What allot knows of a vendor without touching its hardware.
struct VendorFacts {
  std::string_view name;
  std::string_view domain;       ///< Its name in Kubernetes: "nvidia.com".
  std::string_view masked_type;  ///< The type of device that its masks count.
  Strings mask_variables;        ///< Never passed on from a submitter.
  /// Adds its mask to `env`, which holds those of the vendors listed before it.
  void (*mask)(const Visible& visible, Variables& env);
};

std::span<const VendorFacts> known_vendors();

/// In lower case, and "nvidia" for "nvidia.com". An unknown vendor is just a name.
std::string canonical_vendor(std::string_view name);
bool is_mask_variable(std::string_view name);

/// "0,1" or, by id, "GPU-a,GPU-b".
std::string list_devices(const std::vector<const Device*>& devices, bool by_id = false);

}  // namespace allot
