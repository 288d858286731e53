#include "devices/probe.h"

#include <array>

#include "devices/host_probe.h"
#include "devices/nvidia/probe.h"
#include "os/isolate.h"
#include "syntax/json.h"
#include "syntax/model_codec.h"

namespace allot {

BOOST_DESCRIBE_STRUCT(Discovery, (), (node, warnings))

namespace {

/// Without persistence mode, a driver takes a few seconds for each device that it wakes.
constexpr Duration patience = std::chrono::seconds(30);

struct Probe {
  std::string_view vendor;
  Discovery (*discover)();
};

constexpr std::array probes{Probe{"nvidia", nvidia::discover}};

}  // namespace

Discovery discover() {
  Discovery all{discover_host()};
  for (const Probe& probe : probes) {
    try {
      auto found = from_tree<Discovery>(
          parse_json(run_isolated([&] { return write_json(to_tree(probe.discover())); }, patience)));
      const size_t first = all.node.devices.size();
      for (Device& device : found.node.devices) {
        if (device.island) *device.island += first;
        all.node.devices.push_back(std::move(device));
      }
      std::ranges::move(found.warnings, std::back_inserter(all.warnings));
    } catch (const Failure& failure) {
      all.warnings.push_back(fmt::format("cannot list {} devices: {}", probe.vendor, failure.what()));
    }
  }
  return all;
}

}  // namespace allot
