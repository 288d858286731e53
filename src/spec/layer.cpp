#include "spec/layer.h"

#include <algorithm>

#include "spec/request_parser.h"
#include "spec/steps.h"

namespace allot {
namespace {

std::string check_image(const std::string& name) {
  const auto is_odd = [](char c) { return c <= ' '; };
  if (name.starts_with('-') || std::ranges::any_of(name, is_odd)) reject("{} is not the name of an image", quote(name));
  return name;
}

Step read_step(const Tree& tree) {
  if (!tree.is_map()) return {{read_command(tree)}};
  const Fields fields(tree, "step", {"name", "command", "devices", "cpus", "memory", "env"});
  const Tree* command = fields.find("command");
  const Tree* env = fields.find("env");
  return {
      {command == nullptr ? Strings{} : read_command(*command), env == nullptr ? Variables{} : read_variables(*env)},
      fields.read("devices", parse_request),
      fields.read("cpus", parse_thousandths),
      fields.read("memory", parse_size)};
}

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
  Strings keys{"command", "steps", "devices", "cpus", "memory", "require", "ranks", "ranks_per_node", "env", "image"};
  keys.insert(keys.end(), others.begin(), others.end());
  return keys;
}

Layer Layer::read(const Fields& fields) {
  fields.exclude("steps", "command", "give each step its own command");
  Layer layer{.devices = fields.read("devices", parse_request),
              .cpus = fields.read("cpus", parse_thousandths),
              .memory = fields.read("memory", parse_size),
              .ranks = fields.integer("ranks", 1, most_ranks),
              .ranks_per_node = fields.integer("ranks_per_node", 1, most_ranks),
              .image = fields.read("image", check_image)};
  for (const Tree& item : fields.items("require"))
    std::ranges::move(read_scalar(item, parse_tests), std::back_inserter(layer.require));
  for (const Tree& item : fields.items("steps")) layer.steps.push_back(read_step(item));
  if (const Tree* command = fields.find("command")) layer.steps.push_back({{read_command(*command)}});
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
  if (!steps.empty()) base.steps = steps;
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
  Request request = devices.value_or(Request{{}});
  for (const Step& step : steps.empty() ? std::vector<Step>(1) : steps) {
    common.cpus = std::max(common.cpus, step.cpus);
    common.memory = std::max(common.memory, step.memory.value_or(0));
    common.steps.push_back(step.invocation);
    common.steps.back().env.insert(env.begin(), env.end());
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
