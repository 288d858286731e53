#include "devices/facts.h"

#include <algorithm>

#define ALLOT_VENDOR(folder) \
  namespace allot::folder {  \
  VendorFacts facts();       \
  }
#include "devices/vendors.def"
#undef ALLOT_VENDOR

namespace allot {

size_t Visible::number(const Device& device) const {
  if (!alone) return device.index;
  return std::ranges::count_if(devices, [&](const Device* other) { return other->index < device.index; });
}

std::string Visible::numbers() const {
  return join(devices, ",", [&](const Device* device) { return std::to_string(number(*device)); });
}

std::string Visible::ids() const {
  return join(devices, ",", [](const Device* device) { return device->id; });
}

Visible Visible::ascending() const {
  Visible sorted = *this;
  std::ranges::sort(sorted.devices, {}, &Device::index);
  return sorted;
}

std::span<const VendorFacts> known_vendors() {
  static const std::vector<VendorFacts> vendors{
#define ALLOT_VENDOR(folder) folder::facts(),
#include "devices/vendors.def"
#undef ALLOT_VENDOR
  };
  return vendors;
}

const VendorFacts* facts_of(const Device& device) {
  const auto vendors = known_vendors();
  const auto found = std::ranges::find_if(vendors, [&](const VendorFacts& vendor) { return vendor.covers(device); });
  return found == vendors.end() ? nullptr : &*found;
}

std::string canonical_vendor(std::string_view name) {
  const std::string lowered = lower(name);
  const auto vendors = known_vendors();
  const auto known = std::ranges::find(vendors, lowered, &VendorFacts::domain);
  return known == vendors.end() ? lowered : std::string(known->name);
}

std::string resource_name(std::string_view vendor, std::string_view type) {
  const auto known = std::ranges::find(known_vendors(), vendor, &VendorFacts::name);
  if (known == known_vendors().end()) return std::string(vendor) + '/' + std::string(type);
  return known->type == type && !known->resource.empty() ? std::string(known->resource)
                                                         : std::string(known->domain) + '/' + std::string(type);
}

bool is_mask_variable(std::string_view name) {
  return std::ranges::any_of(
      known_vendors(), [&](const VendorFacts& vendor) { return std::ranges::count(vendor.mask_variables, name) > 0; });
}

void apply_vendor_rules(Device& device) {
  const VendorFacts* facts = facts_of(device);
  if (facts != nullptr && facts->grouping != nullptr) device.grouping = facts->grouping(device);
}

}  // namespace allot
