#include "devices/amd/facts.h"

namespace allot::amd {
namespace {

void mask(const Visible& visible, Variables& env) {
  env["ROCR_VISIBLE_DEVICES"] = list_devices(visible.devices);
  if (visible.devices.empty() || !env.contains("CUDA_VISIBLE_DEVICES")) return;
  // HIP filters what ROCr left once more, by CUDA's mask unless it has its own.
  size_t position = 0;
  env["HIP_VISIBLE_DEVICES"] = join(visible.devices, ",", [&](const Device*) { return std::to_string(position++); });
}

}  // namespace

VendorFacts facts() {
  return {"amd", "amd.com", "gpu", {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}, mask};
}

}  // namespace allot::amd
