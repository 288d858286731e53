#include "devices/nvidia/facts.h"

#include <algorithm>

namespace allot::nvidia {
namespace {

/// Whether CUDA has no index for it that can be trusted.
bool needs_id(const Device* device) {
  const auto setting = device->attributes.find("mask");
  return device->id.starts_with("MIG-") || (setting != device->attributes.end() && setting->second == Strings{"id"});
}

void mask(const Visible& visible, Variables& env) {
  env["CUDA_VISIBLE_DEVICES"] =
      list_devices(visible.devices, visible.by_id || std::ranges::any_of(visible.devices, needs_id));
  // CUDA counts the fastest device first unless told otherwise.
  if (!visible.devices.empty()) env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
}

}  // namespace

VendorFacts facts() {
  return {"nvidia", "nvidia.com", "gpu", {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES"}, mask};
}

}  // namespace allot::nvidia
