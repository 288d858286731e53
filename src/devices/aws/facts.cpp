#include "devices/facts.h"

#include <fmt/format.h>

namespace allot::aws {
namespace {

constexpr size_t usual_cores = 2;

/// The mask counts cores, not devices, as one index or an inclusive range.
void mask(const Visible& visible, Variables& env) {
  std::vector<std::pair<size_t, size_t>> ranges;
  for (const Device* device : visible.ascending().devices) {
    const size_t cores = std::max<size_t>(device->number("cores").value_or(usual_cores), 1);
    const size_t first = visible.number(*device) * cores;
    if (ranges.empty() || ranges.back().second + 1 != first) ranges.emplace_back(first, first);
    ranges.back().second = first + cores - 1;
  }
  env["NEURON_RT_VISIBLE_CORES"] = join(ranges, ",", [](const auto& range) {
    return range.first == range.second ? std::to_string(range.first) : fmt::format("{}-{}", range.first, range.second);
  });
}

std::optional<Grouping> grouping(const Device& device) { return Grouping{{}, Adjacency::contiguous, device.index}; }

}  // namespace

VendorFacts facts() {
  return {.name = "aws",
          .domain = "aws.amazon.com",
          .type = "neuron",
          .mask_variables = {"NEURON_RT_VISIBLE_CORES", "NEURON_RT_NUM_CORES"},
          .mask = mask,
          .grouping = grouping,
          .out_of_memory = {"NRT_RESOURCE"},
          .recordings = "neuron-ls",
          .device_plugin = "the AWS Neuron device plugin"};
}

}  // namespace allot::aws
