#include "devices/facts.h"

namespace allot::google {
namespace {

void mask(const Visible& visible, Variables& env) {
  env["TPU_VISIBLE_CHIPS"] = visible.ascending().numbers();
  // A small part of a host must be told its own shape. A whole host has a shape that the platform sets.
  const size_t count = visible.devices.size();
  if (count == 0 || count > 2 || count == visible.on_node) return;
  env["TPU_CHIPS_PER_HOST_BOUNDS"] = count == 1 ? "1,1,1" : "1,2,1";
  env["TPU_HOST_BOUNDS"] = "1,1,1";
}

std::optional<Grouping> grouping(const Device& device) {
  return Grouping{{1, 2, 4, 8}, Adjacency::aligned, device.index};
}

}  // namespace

VendorFacts facts() {
  return {.name = "google",
          .domain = "google.com",
          .type = "tpu",
          .mask_variables = {"TPU_VISIBLE_CHIPS"},
          .mask = mask,
          .grouping = grouping,
          .out_of_memory = {"out of memory in memory space hbm"},
          .device_plugin = "GKE's TPU device plugin, which comes with a TPU node pool"};
}

}  // namespace allot::google
