#include "devices/facts.h"

#include <algorithm>

namespace allot::nvidia {
namespace {

bool is_mig(const Device& device) { return device.id.starts_with("MIG-") || device.attributes.contains("mig"); }

/// Whether CUDA has no index for it that can be trusted.
bool needs_id(const Device* device) { return is_mig(*device) || device->attribute("mask") == "id"; }

void mask(const Visible& visible, Variables& env) {
  env["CUDA_VISIBLE_DEVICES"] =
      visible.by_id || std::ranges::any_of(visible.devices, needs_id) ? visible.ids() : visible.numbers();
  // CUDA counts the fastest device first unless told otherwise.
  if (!visible.devices.empty()) env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
}

/// A process sees only the first MIG instance of its mask.
std::optional<Grouping> grouping(const Device& device) {
  return is_mig(device) ? std::optional(Grouping{{1}, Adjacency::aligned, device.index}) : std::nullopt;
}

}  // namespace

VendorFacts facts() {
  return {.name = "nvidia",
          .domain = "nvidia.com",
          .type = "gpu",
          .mask_variables = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES"},
          .mask = mask,
          .always_masked = true,
          .grouping = grouping,
          .out_of_memory = {"CUDA out of memory", "CUDA error: out of memory", "CUDA_ERROR_OUT_OF_MEMORY",
                            "cudaErrorMemoryAllocation", "CUBLAS_STATUS_ALLOC_FAILED"},
          .cdi_command = "nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml",
          .recordings = "nvidia-smi -q -x, -L, topo -m, or --query-gpu as CSV",
          .device_plugin = "NVIDIA's k8s-device-plugin, or its GPU Operator"};
}

}  // namespace allot::nvidia
