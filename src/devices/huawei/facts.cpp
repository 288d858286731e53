#include "devices/facts.h"

namespace allot::huawei {
namespace {

/// The runtime stops reading at an id that is lower than the one before.
void mask(const Visible& visible, Variables& env) { env["ASCEND_RT_VISIBLE_DEVICES"] = visible.ascending().numbers(); }

}  // namespace

VendorFacts facts() {
  return {.name = "huawei",
          .domain = "huawei.com",
          .type = "npu",
          .mask_variables = {"ASCEND_RT_VISIBLE_DEVICES", "ASCEND_VISIBLE_DEVICES"},
          .mask = mask,
          .out_of_memory = {"NPU out of memory"},
          .recordings = "npu-smi info",
          .device_plugin = "the Ascend device plugin",
          .resource = "huawei.com/Ascend910"};
}

}  // namespace allot::huawei
