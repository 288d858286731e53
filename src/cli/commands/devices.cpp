#include "cli/client.h"
#include "cli/command.h"
#include "cli/output.h"

namespace allot {
namespace {

std::string describe_use(const DeviceView& device) {
  if (device.held_by.empty()) return "free";
  const std::string holders = (device.held_by.size() == 1 ? "job " : "jobs ") +
                              join(device.held_by, ",", [](JobId id) { return to_string(id); });
  return device.reserved.value >= one_whole
             ? holders
             : fmt::format("{} by {}", format_thousandths(device.reserved.value), holders);
}

int show_devices(const Arguments& arguments) {
  const auto list = from_tree<DeviceList>(Client().get("devices"));
  Table table({"NODE", "DEVICE", "INDEX", "MODEL", "MEMORY", "ISLAND", "HEALTH", "USE", "ID"});
  for (const DeviceView& device : list.devices) {
    table.add({device.node, device.vendor + '/' + device.type, std::to_string(device.index), device.model,
               device.memory_mib > 0 ? fmt::format("{}MiB", device.memory_mib) : "",
               device.island ? std::to_string(*device.island) : "",
               device.health + (device.declared ? " (declared)" : ""), shortened(describe_use(device), 30), device.id});
  }
  if (arguments.json()) {
    print_json(to_tree(list));
  } else {
    list.devices.empty() ? tell("no devices were found; jobs can still use the CPUs") : print_bytes(table.text());
  }
  warn(list.warnings);
  return exit_yes;
}

}  // namespace

Command devices_command() {
  return {
      .name = "devices",
      .summary = "List the devices, and who holds each",
      .details =
          "Devices of one node with the same island are linked. JSON also has the attributes that a request can test.",
      .run = show_devices};
}

}  // namespace allot
