#include "cli/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace allot {

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_command(),    submit_command(), plan_command(),  jobs_command(), tasks_command(),
                                status_command(), why_command(),    logs_command(),  wait_command(), cancel_command(),
                                retry_command(),  scale_command(),  usage_command(), top_command(),  web_command()};
  std::ranges::move(node_commands(), std::back_inserter(commands));
  std::ranges::move(device_commands(), std::back_inserter(commands));
  commands.insert(commands.end(),
                  {doctor_command(), cdi_command(), convert_command(), export_command(), simulate_command()});
  std::ranges::move(server_commands(), std::back_inserter(commands));
  commands.push_back(agent_command());
  std::ranges::move(pilot_commands(), std::back_inserter(commands));
  std::ranges::move(tenant_commands(), std::back_inserter(commands));
  std::ranges::move(token_commands(), std::back_inserter(commands));
  commands.insert(commands.end(), {completions_command(), manual_command()});
  return commands;
}

const Command* command_named(const std::vector<Command>& commands, const Strings& words) {
  // From the back, so that "devices drain" comes before "devices".
  for (const Command& command : std::views::reverse(commands)) {
    const Strings name = split(command.name, " ");
    if (std::ranges::mismatch(name, words).in1 == name.end()) return &command;
  }
  return nullptr;
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  if (command.takes_json) flags.push_back({"json", "", "Print JSON"});
  return flags;
}

std::string usage_of(const Command& command) {
  const std::string usage = fmt::format("allot {} [FLAGS] {}", command.name, command.operands.name);
  return std::string(trim(usage)) + (command.takes_command ? " [-- COMMAND...]" : "");
}

}  // namespace allot
