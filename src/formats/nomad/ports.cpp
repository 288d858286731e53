#include "formats/nomad/ports.h"

namespace allot::nomad {
namespace {

void add_port(const Tree& tree, Ports& ports, const Report& report) {
  constexpr std::int64_t highest = 65535;
  Section block(&tree);
  const std::string name = replace_all(label_of(block), "-", "_");
  const std::int64_t fixed = block.integer("static", 0, highest).value_or(0);
  if (const std::int64_t inner = block.integer("to", -1, highest).value_or(0); inner > 0 && inner != fixed)
    block.lose({"to"}, "ports are not mapped, so the task must listen on NOMAD_PORT_" + printable(name), report.out);
  if (block.text("host_network", "default") != "default")
    block.lose({"host_network"}, "a node has one address", report.out);
  if (fixed > 0 && !block.flag("ignore_collision")) ports.labels.push_back(fmt::format("port {}", fixed));
  if (fixed == 0 && std::ranges::count(ports.dynamic, name) == 0) ports.dynamic.push_back(name);
  report.finish(block, "port");

  const std::string number = fixed > 0 ? std::to_string(fixed) : "${rank.0.port." + name + '}';
  for (const std::string prefix : {"NOMAD_", "NOMAD_HOST_"}) {
    ports.variables[fmt::format("{}PORT_{}", prefix, name)] = number;
    ports.variables[fmt::format("{}IP_{}", prefix, name)] = "${node.address}";
    ports.variables[fmt::format("{}ADDR_{}", prefix, name)] = "${node.address}:" + number;
  }
}

}  // namespace

Ports read_ports(const std::vector<const Tree*>& networks, const Report& report) {
  Ports ports;
  for (const Tree* network : networks) {
    Section block(network);
    for (const Tree* port : block.all("port")) add_port(*port, ports, report);
    if (block.text("mode", "host") != "host") block.lose({"mode"}, "tasks use the host's network", report.out);
    block.ignore({"mbits"});
    block.lose_rest("tasks use the host's network", report.out);
  }
  return ports;
}

}  // namespace allot::nomad
