#include "devices/facts.h"

#include <algorithm>
#include <array>

#include "devices/amd/facts.h"
#include "devices/nvidia/facts.h"

namespace allot {

std::span<const VendorFacts> known_vendors() {
  static const std::array vendors{nvidia::facts(), amd::facts()};
  return vendors;
}

std::string canonical_vendor(std::string_view name) {
  const std::string lowered = lower(name);
  const auto vendors = known_vendors();
  const auto known = std::ranges::find(vendors, lowered, &VendorFacts::domain);
  return known == vendors.end() ? lowered : std::string(known->name);
}

bool is_mask_variable(std::string_view name) {
  return std::ranges::any_of(
      known_vendors(), [&](const VendorFacts& vendor) { return std::ranges::count(vendor.mask_variables, name) > 0; });
}

std::string list_devices(const std::vector<const Device*>& devices, bool by_id) {
  return join(devices, ",", [&](const Device* device) { return by_id ? device->id : std::to_string(device->index); });
}

}  // namespace allot
