#include "spec/jobs/layer.h"

#include <algorithm>
#include <set>

#include "spec/jobs/request_parser.h"
#include "spec/jobs/steps.h"

namespace allot {
namespace {

std::string check_image(const std::string& name) {
  const auto is_odd = [](char c) { return c <= ' '; };
  if (name.starts_with('-') || std::ranges::any_of(name, is_odd)) reject("{} is not the name of an image", quote(name));
  return name;
}

/// Those who leave out the unit are mostly used to Slurm, where it is MiB.
Bytes parse_host_memory(const std::string& text) {
  constexpr size_t fewest_digits = 3;
  if (text.size() >= fewest_digits && std::ranges::all_of(text, is_digit))
    reject("the size {0} needs a unit, as in {1}MiB or {1}GiB", quote(text), text);
  return parse_size(text);
}

Step read_step(const Tree& tree) {
  if (!tree.is_map()) return {{read_command(tree)}};
  const Fields fields(tree, "step", {"name", "command", "devices", "cpus", "memory", "env"});
  const Tree* command = fields.find("command");
  const Tree* env = fields.find("env");
  return {
      {command == nullptr ? Strings{} : read_command(*command), env == nullptr ? Variables{} : read_variables(*env)},
      fields.text("name"),
      fields.read("devices", parse_request),
      fields.read("cpus", parse_thousandths),
      fields.read("memory", parse_host_memory)};
}

bool has_own_command(const Step& step) { return !step.invocation.arguments.empty(); }

void require_all(Group& group, const std::vector<Test>& tests) {
  for (const Test& test : tests) {
    if (test.on_node()) {
      group.require.push_back(test);
      continue;
    }
    for (Need& need : group.needs) need.tests.push_back(test);
  }
}

}  // namespace

Strings Layer::keys_and(const Strings& others) {
  Strings keys{"command",        "steps", "devices", "cpus",       "memory", "require", "ranks",
               "ranks_per_node", "env",   "image",   "entrypoint", "mounts", "distinct"};
  keys.insert(keys.end(), others.begin(), others.end());
  return keys;
}

Layer Layer::read(const Fields& fields) {
  Layer layer{.devices = fields.read("devices", parse_request),
              .cpus = fields.read("cpus", parse_thousandths),
              .memory = fields.read("memory", parse_host_memory),
              .ranks = fields.integer("ranks", 1, most_ranks),
              .ranks_per_node = fields.integer("ranks_per_node", 1, most_ranks),
              .image = fields.read("image", check_image),
              .distinct = fields.words("distinct")};
  if (fields.find("entrypoint") != nullptr) layer.entrypoint = fields.flag("entrypoint");
  for (const Tree& item : fields.items("mounts")) add_mount(layer.mounts, read_scalar(item, parse_mount));
  for (const Tree& item : fields.items("require"))
    std::ranges::move(read_scalar(item, parse_tests), std::back_inserter(layer.require));
  for (const Tree& item : fields.items("steps")) layer.steps.push_back(read_step(item));
  if (const Tree* command = fields.find("command")) layer.command = read_command(*command);
  if (!layer.steps.empty() && std::ranges::all_of(layer.steps, has_own_command))
    fields.exclude("steps", "command", "it is for steps that have no command of their own");
  if (const Tree* env = fields.find("env")) layer.env = read_variables(*env);
  return layer;
}

Layer Layer::over(Layer base) const {
  if (devices) base.devices = devices;
  if (cpus) base.cpus = cpus;
  if (memory) base.memory = memory;
  if (ranks) base.ranks = ranks;
  if (ranks_per_node) base.ranks_per_node = ranks_per_node;
  if (image) base.image = image;
  if (entrypoint) base.entrypoint = entrypoint;
  for (const Mount& mount : mounts) add_mount(base.mounts, mount);
  if (!command.empty()) base.command = command;
  if (!steps.empty() || (!command.empty() && std::ranges::any_of(base.steps, has_own_command))) base.steps = steps;
  base.distinct.insert(base.distinct.end(), distinct.begin(), distinct.end());
  std::erase_if(base.require,
                [&](const Test& test) { return std::ranges::count(require, test.attribute, &Test::attribute) > 0; });
  base.require.insert(base.require.end(), require.begin(), require.end());
  for (const auto& [name, value] : env) base.env[name] = value;
  return base;
}

std::vector<Group> Layer::groups(const std::string& name) const {
  Group common{
      .name = name, .cpus = cpus, .memory = memory.value_or(0), .ranks = ranks.value_or(ranks_per_node.value_or(1))};
  if (ranks_per_node) common.ranks_per_node = std::min(*ranks_per_node, common.ranks);
  common.image = image.value_or("");
  common.skip_entrypoint = !entrypoint.value_or(true);
  if (!common.image.empty()) common.mounts = mounts;
  const std::set<std::string> labels(distinct.begin(), distinct.end());
  common.distinct.assign(labels.begin(), labels.end());
  Request request = devices.value_or(Request{{}});
  for (const Step& step : steps.empty() ? std::vector<Step>(1) : steps) {
    common.cpus = std::max(common.cpus, step.cpus);
    common.memory = std::max(common.memory, step.memory.value_or(0));
    Invocation& invocation = common.steps.emplace_back(step.invocation);
    if (invocation.arguments.empty()) invocation.arguments = command;
    if (!steps.empty())
      invocation.env["ALLOT_STEP"] = step.name.empty() ? std::to_string(common.steps.size()) : step.name;
    invocation.env.insert(env.begin(), env.end());
    if (step.devices) request = cover_both(request, *step.devices);
  }
  std::vector<Group> groups;
  for (const Needs& needs : request) {
    groups.push_back(common);
    groups.back().needs = needs;
    require_all(groups.back(), require);
  }
  return groups;
}

}  // namespace allot
