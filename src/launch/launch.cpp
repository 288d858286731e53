#include "launch/launch.h"

#include <algorithm>

#include "devices/facts.h"

namespace allot {
namespace {

/// Replaces each ${NAME} that `known` has. Anything else stays text.
std::string expand(std::string_view text, const Variables& known) {
  std::string result;
  for (size_t open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    const size_t close = text.find('}', open);
    const auto found =
        close == std::string_view::npos ? known.end() : known.find(text.substr(open + 2, close - open - 2));
    result += found == known.end() ? std::string(text.substr(0, open + 2))
                                   : std::string(text.substr(0, open)) + found->second;
    text.remove_prefix(found == known.end() ? open + 2 : close + 1);
  }
  return result.append(text);
}

void overlay(Variables& base, const Variables& top) {
  for (const auto& [name, value] : top) base[name] = value;
}

/// The least that the task has of any one of its devices.
Bytes memory_per_device(const Claim& claim, const Node& node) {
  std::optional<Bytes> least;
  for (const auto& [slot, charge] : claim.devices) {
    if (node.devices[slot].memory > 0) least = std::min(least.value_or(charge), charge / one_whole);
  }
  return least.value_or(0);
}

}  // namespace

Launch::Launch(LaunchSettings settings, JobId id, const Job& job, size_t option, std::vector<Berth> berths)
    : settings_(std::move(settings)), id_(id), job_(&job), option_(option), berths_(std::move(berths)) {
  for (size_t berth = 0; berth < berths_.size(); ++berth) {
    std::vector<size_t>& neighbours = berths_on_[berths_[berth].node];
    if (neighbours.empty()) nodes_.push_back(berths_[berth].node);
    neighbours.push_back(berth);
  }
}

size_t Launch::ports_wanted(const Job& job, size_t berth) {
  return job.ports.size() + (job.gang && berth == 0 ? 1 : 0);
}

std::vector<Invocation> Launch::steps(const Task& task) const {
  const Berth& berth = berths_[task.berth];
  const Invocation line = job_->each.empty() ? Invocation{} : job_->each[task.index];
  const Variables own = identity(task);
  const Variables fences = masks(*berth.node, visible_devices(task.berth));
  Variables known = line.env;
  overlay(known, fences);
  overlay(known, own);

  std::vector<Invocation> steps = job_->options[option_].groups[berth.group].steps;
  for (Invocation& step : steps) {
    step.arguments.insert(step.arguments.end(), line.arguments.begin(), line.arguments.end());
    for (auto& [name, value] : step.env) value = expand(value, known);
    overlay(step.env, line.env);
    overlay(step.env, own);
    // A task that holds no device may lift the masks by naming them; one that holds some may not look elsewhere.
    if (berth.claim->devices.empty()) {
      step.env.insert(fences.begin(), fences.end());
    } else {
      std::erase_if(step.env, [](const auto& entry) { return is_mask_variable(entry.first); });
      overlay(step.env, fences);
    }
  }
  return steps;
}

std::vector<size_t> Launch::cpus(size_t berth) const {
  std::vector<size_t> numbers;
  for (const size_t core : berths_[berth].claim->cores) numbers.push_back(berths_[berth].node->cores[core].number);
  std::ranges::sort(numbers);
  return numbers;
}

Variables Launch::identity(const Task& task) const {
  const Node& node = *berths_[task.berth].node;
  const Claim& claim = *berths_[task.berth].claim;
  Variables env{
      {"ALLOT_JOB", to_string(id_)},
      {"ALLOT_TASK", std::to_string(task.index)},
      {"ALLOT_ATTEMPT", std::to_string(task.attempt)},
      {"ALLOT_NODE", node.name},
      {"ALLOT_OPTION", std::to_string(option_ + 1)},
      {"ALLOT_DEVICE_COUNT", std::to_string(claim.devices.size())},
      {"ALLOT_DEVICES", join(claim.devices, ",", [&](const DeviceClaim& each) { return node.devices[each.slot].id; })},
      {"ALLOT_DEVICE_MEMORY_MIB", std::to_string(memory_per_device(claim, node) / mebibyte)},
      {"ALLOT_CPU_COUNT", format_thousandths(claim.cpus)},
      {"ALLOT_CPUS", join(cpus(task.berth), ",", [](size_t number) { return std::to_string(number); })},
  };
  for (size_t i = 0; i < job_->ports.size(); ++i)
    env["ALLOT_PORT_" + upper(job_->ports[i])] = std::to_string(task.ports[i]);
  if (job_->gang) add_rank_variables(task, env);
  return env;
}

void Launch::add_rank_variables(const Task& task, Variables& env) const {
  const Berth& berth = berths_[task.berth];
  const std::vector<size_t>& neighbours = berths_on_.at(berth.node);
  env["RANK"] = std::to_string(task.berth);
  env["WORLD_SIZE"] = std::to_string(berths_.size());
  env["LOCAL_RANK"] = std::to_string(std::ranges::find(neighbours, task.berth) - neighbours.begin());
  env["LOCAL_WORLD_SIZE"] = std::to_string(neighbours.size());
  env["NODE_RANK"] = std::to_string(std::ranges::find(nodes_, berth.node) - nodes_.begin());
  env["ALLOT_NODE_COUNT"] = std::to_string(nodes_.size());
  env["MASTER_ADDR"] = nodes_.front()->address;
  env["MASTER_PORT"] = std::to_string(task.leader_ports.back());
  if (const std::string& name = job_->options[option_].groups[berth.group].name; !name.empty()) {
    const auto first = std::ranges::lower_bound(berths_, berth.group, {}, &Berth::group) - berths_.begin();
    env["ALLOT_GROUP"] = name;
    env["ALLOT_GROUP_RANK"] = std::to_string(task.berth - first);
  }
}

std::vector<const Device*> Launch::visible_devices(size_t berth) const {
  const Node& node = *berths_[berth].node;
  const bool alone = job_->isolate_ranks || berths_[berth].claim->devices.empty();
  std::vector<const Device*> visible;
  for (const size_t each : alone ? std::vector{berth} : berths_on_.at(&node)) {
    for (const DeviceClaim& claim : berths_[each].claim->devices) {
      if (std::ranges::count(visible, &node.devices[claim.slot]) == 0) visible.push_back(&node.devices[claim.slot]);
    }
  }
  return visible;
}

Variables Launch::masks(const Node& node, const std::vector<const Device*>& visible) const {
  Variables env;
  for (const VendorFacts& vendor : known_vendors()) {
    const auto is_theirs = [&](const Device& device) {
      return device.vendor == vendor.name && device.type == vendor.masked_type;
    };
    Visible theirs{.by_id = settings_.mask_by_id};
    std::ranges::copy_if(visible, std::back_inserter(theirs.devices),
                         [&](const Device* device) { return is_theirs(*device); });
    // A task without devices is shut out even from those that allot did not find.
    if (visible.empty() || std::ranges::any_of(node.devices, is_theirs)) vendor.mask(theirs, env);
  }
  for (const std::string& name : settings_.device_env) env[name] = list_devices(visible);
  return env;
}

Variables inheritable(Variables environment) {
  std::erase_if(environment,
                [](const auto& entry) { return entry.first == "ALLOT_TOKEN" || is_mask_variable(entry.first); });
  return environment;
}

}  // namespace allot
