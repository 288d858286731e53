#include "cli/client/client.h"
#include "cli/commands/table.h"
#include "cli/output/device_output.h"
#include "cli/output/output.h"
#include "devices/facts.h"
#include "devices/probing/host_probe.h"
#include "devices/probing/monitor.h"
#include "devices/probing/probe.h"
#include "protocol/submission.h"
#include "server/health/device_views.h"
#include "spec/fleets/fleet_file.h"
#include "syntax/yaml.h"

namespace allot {
namespace {

void print_devices(const DeviceList& list, bool as_json) {
  Table table({"NODE", "DEVICE", "INDEX", "MODEL", "MEMORY", "USED", "LOAD", "TEMP", "ISLAND", "HEALTH", "USE", "ID"});
  std::string remarks;
  for (const DeviceView& device : list.devices) {
    table.add({device.node, device.vendor + '/' + device.type, std::to_string(device.index), device.model,
               device.memory_mib > 0 ? fmt::format("{}MiB", device.memory_mib) : "", with_unit(device.used_mib, "MiB"),
               with_unit(device.load_percent, "%"), with_unit(device.temperature_celsius, "C"),
               device.island ? std::to_string(*device.island) : "",
               device.health + (device.declared ? " (declared)" : ""), describe_use(device), device.id});
    if (!device.reason.empty())
      remarks += printable(fmt::format("{} is {}: {}", device.id, device.health, device.reason)) + '\n';
    for (const DeviceView::Outsider& outsider : device.outsiders)
      remarks +=
          printable(fmt::format("{} has {}MiB held by {}", device.id, outsider.memory_mib, outsider.holder)) + '\n';
  }
  if (as_json) {
    print_json(to_tree(list));
  } else {
    list.devices.empty() ? tell("no devices were found; jobs can still use the CPUs")
                         : print("{}{}{}", table.text(), remarks.empty() ? "" : "\n", remarks);
  }
  warn(list.warnings);
}

std::vector<ProbeStatus> look_at(const std::string& recording) {
  Survey survey = read_recording(recording);
  return {{recording, std::move(survey)}};
}

/// A recording tells nothing of the machine's CPUs, so this one's stand in.
int show_without_server(const Arguments& arguments) {
  const bool recorded = arguments.has("from");
  const std::vector<ProbeStatus> statuses = recorded ? look_at(arguments.value("from")) : look_once();
  Node node = with_devices(discover_host(), statuses);
  if (recorded) {
    node.name = "recorded";
    node.attributes.clear();
    node.cpus = std::max<Milli>(node.cpus, std::ssize(node.devices) * one_whole);
  }
  if (arguments.has("as-fleet")) {
    print("{}{}", recorded ? "# The name, CPUs and memory of the node are not in the recording: set them.\n" : "",
          write_yaml(write_fleet({node})));
    warn(warnings_in(statuses));
    return exit_yes;
  }
  Survey survey = statuses.front().survey;
  std::erase_if(survey.devices, [](const FoundDevice& each) { return !each.granted; });
  DeviceList list{.warnings = survey.warnings};
  add_new(list.warnings, survey.notes);
  for (size_t slot = 0; slot < node.devices.size(); ++slot) {
    const FoundDevice& found = survey.devices[slot];
    DeviceView& view = list.devices.emplace_back(view_device(node, node.devices[slot]));
    const auto* health_by_reading = found.reading.fault.empty() ? "healthy" : "faulty";
    view.health = found.health.empty() ? health_by_reading : found.health;
    view.reason = found.health.empty() ? found.reading.fault : found.health_reason;
    for (const auto& [holder, memory] : found.outside_use) view.outsiders.push_back({holder, memory / mebibyte});
    add_reading(view, found.reading);
  }
  print_devices(list, arguments.json());
  return exit_yes;
}

int show_devices(const Arguments& arguments) {
  if (arguments.has("from") || arguments.has("as-fleet")) return show_without_server(arguments);
  print_devices(from_tree<DeviceList>(Client().get("devices")), arguments.json());
  return exit_yes;
}

std::string devices_help() {
  std::string text =
      R"(Devices of one node with the same island are linked. JSON also has the attributes that a request can test.
See also 'allot devices drain' and 'allot devices restore'.

--from reads a file, or '-' for standard input, with what one of these printed:
)";
  for (const VendorFacts& vendor : known_vendors()) {
    if (!vendor.recordings.empty()) text += fmt::format("  {}\n", vendor.recordings);
  }
  return text + "  lstopo --of xml, or a CDI spec\n  allot doctor --report";
}

int change_devices(const Arguments& arguments, const std::string& action) {
  print_devices(from_tree<DeviceList>(Client().post(
                    "devices/" + action, to_tree(DeviceRequest{arguments.operands, arguments.value("reason")}))),
                arguments.json());
  return exit_yes;
}

}  // namespace

std::vector<Command> device_commands() {
  const Operands named{"DEVICE...", 1, Operands::any};
  const std::string naming = "A DEVICE is an id, an index, NODE:ID or NODE:INDEX.";
  return {
      {.name = "devices",
       .summary = "List the devices, their health, and who holds each",
       .details = devices_help(),
       .flags = {{"from", "PATH", "Read a saved recording instead of this machine"},
                 {"as-fleet", "", "Print a fleet file, of the recording or of this machine"}},
       .run = show_devices},
      {.name = "devices drain",
       .summary = "Give devices no more work, until they are restored",
       .details = "What runs on them goes on. " + naming,
       .operands = named,
       .flags = {{"reason", "TEXT", "Shown by 'devices' and 'why'"}},
       .run = [](const Arguments& arguments) { return change_devices(arguments, "drain"); }},
      {.name = "devices restore",
       .summary = "Put devices back in service",
       .details = "It ends a drain or a quarantine, or else overrules the present fault. " + naming,
       .operands = named,
       .run = [](const Arguments& arguments) { return change_devices(arguments, "restore"); }},
  };
}

}  // namespace allot
