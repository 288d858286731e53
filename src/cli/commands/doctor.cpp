#include "agent/container.h"
#include "cli/client.h"
#include "cli/file_input.h"
#include "cli/output.h"
#include "cli/site_checks.h"
#include "devices/checks.h"
#include "devices/host_probe.h"
#include "engines/engine.h"
#include "os/fence.h"
#include "os/host.h"
#include "server/roster.h"
#include "syntax/yaml.h"

namespace allot {
namespace {

/// The file that was named, or else that of a server that runs here.
Settings fleet_to_check(const Arguments& arguments) {
  if (arguments.has("fleet")) {
    const Translation file = FileInput(arguments).read(arguments.value("fleet"), Content::fleet);
    read_fleet(file.documents, Location::in(arguments.value("fleet")), FleetUse::addition);
    return {arguments.value("fleet"), join(file.documents, "---\n", write_yaml)};
  }
  const Settings running = running_server().value_or(ServerStatus{}).settings;
  return running.rehearsal ? Settings{} : running;
}

std::vector<Check> check_fleet(const Settings& settings, const Node& found) {
  if (settings.fleet_file.empty()) return {};
  const Roster roster(settings, found.name);
  if (const Node* declared = roster.declared(found.name)) return check_declared(found, *declared);
  return {{"fleet file", false, "it has no node named " + found.name, "name one of its nodes after this host"}};
}

Check check_fences() {
  const Fences fences = available_fences();
  Strings in_force{"masks"};
  Strings lacking;
  (fences.cpus ? in_force : lacking).emplace_back("a limit on CPUs");
  (fences.memory ? in_force : lacking).emplace_back("a limit on memory");
  (fences.devices ? in_force : lacking).emplace_back("denial of others' device nodes");
  const std::string rest =
      lacking.empty()
          ? ""
          : fmt::format("; not in force, for want of a cgroup that allot may change: {}", join(lacking, ", "));
  return {"fences", true, fmt::format("in force: {}{}", join(in_force, ", "), rest)};
}

std::vector<Check> check_machine(const Arguments& arguments) {
  const Settings settings = fleet_to_check(arguments);
  const std::vector<Outlook> outlooks = look_once();
  const Node node = with_devices(discover_host(), outlooks);
  std::vector<Check> checks{
      {"host", true,
       fmt::format("{} has {} cpus, {} of memory and {} for allot", node.name, format_thousandths(node.cpus),
                   format_rough_size(node.memory), counted(node.devices.size(), "device"))}};
  const auto add = [&](std::vector<Check> more) { std::ranges::move(more, std::back_inserter(checks)); };
  for (const Outlook& outlook : outlooks) add(check_probe(outlook));
  add(check_fleet(settings, node));
  add(check_containers(node, container_runtime()));
  add({check_fences()});
  return checks;
}

int examine(const Arguments& arguments) {
  std::vector<Check> checks = arguments.has("site") ? std::vector<Check>{} : check_machine(arguments);
  for (const Tree& document : read_site_files(arguments.values("site"), arguments))
    std::ranges::move(check_site(read_site_for_engine(document), running_server()), std::back_inserter(checks));
  Table table;
  for (const Check& check : checks) {
    table.add({check.ok ? "ok" : "FAIL", Path(check.subject).filename(), check.finding});
    if (!check.ok) table.add({"", "", "fix: " + check.fix});
  }
  arguments.json() ? print_json(under("checks", to_tree(checks))) : print_bytes(table.text());
  return std::ranges::all_of(checks, &Check::ok) ? exit_yes : exit_no;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Check this machine's drivers, devices, containers and fences",
          .details = "It reports every failure, each with its fix, and then exits with 1. It needs no server.",
          .flags = {{"fleet", "FILE", "Compare what this declares with what is found (default: the server's)"},
                    {"site", "FILE", "Check the route to a site and its engine instead"},
                    {"only", "NAME", "Just this site of the file"}},
          .run = examine};
}

}  // namespace allot
