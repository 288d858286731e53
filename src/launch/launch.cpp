#include "launch/launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "devices/facts.h"
#include "match/attributes.h"
#include "model/sweep.h"

namespace allot {
namespace {

void overlay(Variables& base, const Variables& top) {
  for (const auto& [name, value] : top) base[name] = value;
}

/// The smallest amount of memory that the task holds on any of its devices.
Bytes memory_per_device(const Claim& claim, const Node& node) {
  std::optional<Bytes> least;
  for (const auto& [slot, charge] : claim.devices) {
    if (node.devices[slot].memory > 0) least = std::min(least.value_or(charge), charge / one_whole);
  }
  return least.value_or(0);
}

/// The mask variables of devices that come from a description file. Each lists the visible devices, and may be empty.
Variables described_masks(const Node& node, const std::vector<const Device*>& visible) {
  Variables env;
  for (const Device& device : node.devices) {
    for (const auto& [name, entry] : device.variables) env[name];
  }
  for (const Device* device : visible) {
    for (const auto& [name, entry] : device->variables) env[name] += (env[name].empty() ? "" : ",") + entry;
  }
  return env;
}

/// The smallest share that the task holds of any of its devices, in thousandths of a device.
Milli share_per_device(const Claim& claim, const Node& node) {
  Milli least = claim.devices.empty() ? 0 : one_whole;
  for (const auto& [slot, charge] : claim.devices)
    least = std::min(least, charge / (node.devices[slot].capacity() / one_whole));
  return least;
}

/// Removes all of a vendor's masks if the task sets any of them in `own`, since the rest would hide the devices again.
Variables unlifted(Variables masks, const Variables& own) {
  for (const VendorFacts& vendor : known_vendors()) {
    if (std::ranges::none_of(vendor.mask_variables, [&](const std::string& name) { return own.contains(name); }))
      continue;
    for (const std::string& name : vendor.mask_variables) masks.erase(name);
  }
  return masks;
}

}  // namespace

bool lifts_masks(const Group& group) {
  return std::ranges::any_of(group.steps, [](const Invocation& step) {
    return std::ranges::any_of(step.env, [](const auto& entry) { return is_mask_variable(entry.first); });
  });
}

Launch::Launch(LaunchSettings settings, JobId id, const Job& job, size_t option, std::vector<PlacedRank> placed_ranks)
    : settings_(std::move(settings)),
      id_(id),
      job_(&job),
      option_(option),
      placed_ranks_(std::move(placed_ranks)),
      views_(placed_ranks_.size() == 1 ? std::vector<RankView>{{0}} : rank_views(placed_ranks_, job.isolate_ranks)),
      view_of_(placed_ranks_.size()) {
  for (size_t view = 0; view < views_.size(); ++view) {
    for (const size_t rank : views_[view]) view_of_[rank] = view;
    if (const Node* node = placed_ranks_[views_[view].front()].node; nodes_.empty() || nodes_.back() != node)
      nodes_.push_back(node);
  }
}

size_t Launch::ports_wanted(const Job& job, size_t rank) {
  return job.ports.size() + (job.mpi ? 1 : 0) + (job.gang && rank == 0 ? 1 : 0);
}

std::vector<Invocation> Launch::steps(const Task& task) const {
  const PlacedRank& rank = placed_ranks_[task.placed_rank];
  const Invocation& line = task.line;
  const Variables own = identity(task);
  const Variables fences = masks(task.placed_rank);
  Variables known = line.env;
  overlay(known, fences);
  overlay(known, own);
  const Lookup look_up = [&](std::string_view name) -> std::optional<std::string> {
    if (const auto found = known.find(name); found != known.end()) return found->second;
    return fact(task, name);
  };

  std::vector<Invocation> steps = group(task.placed_rank).steps;
  for (Invocation& step : steps) {
    for (auto& [name, value] : step.env) value = expand(value, look_up);
    step.arguments = arguments_for(*job_, std::move(step.arguments), line, look_up);
    if (job_->mpi) step.arguments.insert(step.arguments.begin(), {"/proc/self/exe", "mpi-rank"});
    overlay(step.env, line.env);
    overlay(step.env, own);
    // A task without devices may override the masks by setting them itself. A task with devices always gets allot's.
    if (rank.claim->devices.empty()) {
      step.env.merge(unlifted(fences, step.env));
    } else {
      std::erase_if(step.env, [](const auto& entry) { return is_mask_variable(entry.first); });
      overlay(step.env, fences);
    }
  }
  return steps;
}

std::string Launch::output_path(const Task& task) const {
  if (job_->output.empty()) return "";
  Variables known = task.line.env;
  overlay(known, identity(task));
  known["ALLOT_NAME"] = job_->name;
  // A value is one piece of the path, whatever it holds.
  for (auto& [name, value] : known) value = value == ".." ? "__" : replace_all(value, "/", "_");
  const std::map<char, std::string> short_forms{{'j', "${ALLOT_JOB}"},
                                                {'A', "${ALLOT_JOB}"},
                                                {'t', "${ALLOT_TASK}"},
                                                {'a', "${ALLOT_TASK}"},
                                                {'x', "${ALLOT_NAME}"},
                                                {'N', "${ALLOT_NODE}"},
                                                {'%', "%"}};
  std::string pattern;
  for (std::string_view rest = job_->output; !rest.empty();) {
    const auto form = rest.size() > 1 && rest.front() == '%' ? short_forms.find(rest[1]) : short_forms.end();
    pattern += form == short_forms.end() ? rest.substr(0, 1) : form->second;
    rest.remove_prefix(form == short_forms.end() ? 1 : 2);
  }
  return expand(pattern, known);
}

std::vector<size_t> Launch::cpus(size_t rank) const {
  std::vector<size_t> numbers;
  for (const size_t core : placed_ranks_[rank].claim->cores)
    numbers.push_back(placed_ranks_[rank].node->cores[core].number);
  std::ranges::sort(numbers);
  return numbers;
}

Variables Launch::identity(const Task& task) const {
  const Node& node = *placed_ranks_[task.placed_rank].node;
  const Claim& claim = *placed_ranks_[task.placed_rank].claim;
  Variables env{
      {"ALLOT_JOB", to_string(id_)},
      {"ALLOT_TASK", std::to_string(task.index)},
      {"ALLOT_ATTEMPT", std::to_string(task.attempt)},
      {"ALLOT_NODE", node.name},
      {"ALLOT_OPTION", std::to_string(option_ + 1)},
      {"ALLOT_DEVICE_COUNT", std::to_string(claim.devices.size())},
      {"ALLOT_DEVICES", join(claim.devices, ",", [&](const DeviceClaim& each) { return node.devices[each.slot].id; })},
      {"ALLOT_DEVICE_MEMORY_MIB", std::to_string(memory_per_device(claim, node) / mebibyte)},
      {"ALLOT_DEVICE_SHARE", format_thousandths(share_per_device(claim, node))},
      {"ALLOT_CPU_COUNT", format_thousandths(claim.cpus)},
      {"ALLOT_MEMORY_MIB", std::to_string(claim.memory / mebibyte)},
      {"ALLOT_CPUS", join(cpus(task.placed_rank), ",", [](size_t number) { return std::to_string(number); })},
  };
  for (size_t i = 0; i < job_->ports.size(); ++i)
    env["ALLOT_PORT_" + upper(job_->ports[i])] = std::to_string(task.ports[task.placed_rank][i]);
  if (job_->gang) add_rank_variables(task, env);
  return env;
}

void Launch::add_rank_variables(const Task& task, Variables& env) const {
  const PlacedRank& rank = placed_ranks_[task.placed_rank];
  const RankView& view = views_[view_of_[task.placed_rank]];
  env["ALLOT_REPLICA"] = std::to_string(job_->gang_of(task.index).first / job_->width());
  env["RANK"] = std::to_string(task.placed_rank);
  env["WORLD_SIZE"] = std::to_string(placed_ranks_.size());
  env["LOCAL_RANK"] = std::to_string(std::ranges::find(view, task.placed_rank) - view.begin());
  env["LOCAL_WORLD_SIZE"] = std::to_string(view.size());
  env["NODE_RANK"] = std::to_string(view_of_[task.placed_rank]);
  env["ALLOT_NODE_COUNT"] = std::to_string(views_.size());
  env["ALLOT_LOCAL_RANK"] = std::to_string(
      std::ranges::count(std::span(placed_ranks_).first(task.placed_rank), rank.node, &PlacedRank::node));
  env["MASTER_ADDR"] = nodes_.front()->address;
  env["MASTER_PORT"] = std::to_string(task.ports.front().back());
  if (job_->mpi) {
    Strings peers;
    for (const PlacedRank& each : placed_ranks_) {
      const auto node = std::ranges::find(nodes_, each.node) - nodes_.begin();
      peers.push_back(fmt::format("{} {} {}", node, each.node->address, task.ports[peers.size()][job_->ports.size()]));
    }
    env["ALLOT_MPI_PEERS"] = join(peers, ",");
    env["ALLOT_MPI_KEY"] = settings_.secret;
  }
  if (const std::string& name = group(task.placed_rank).name; !name.empty()) {
    const auto first =
        std::ranges::lower_bound(placed_ranks_, rank.group, {}, &PlacedRank::group) - placed_ranks_.begin();
    env["ALLOT_GROUP"] = name;
    env["ALLOT_GROUP_RANK"] = std::to_string(task.placed_rank - first);
  }
}

std::optional<std::string> Launch::fact(const Task& task, std::string_view name) const {
  const Node& node = *placed_ranks_[task.placed_rank].node;
  if (name == "node.address") return node.address;
  if (name.starts_with(node_prefix)) {
    const size_t fallback = name.find(":-");
    const Strings values = values_of({node}, lower(name.substr(0, fallback)));
    if (!values.empty()) return join(values, ",");
    return fallback == std::string_view::npos ? std::nullopt : std::optional<std::string>(name.substr(fallback + 2));
  }
  const Strings words = split(name, ".");
  const auto rank = words.size() > 2 && words[0] == "rank" ? leading_number(words[1]) : std::nullopt;
  if (!rank || *rank < 0 || *rank >= std::ssize(placed_ranks_)) return std::nullopt;
  if (words.size() == 3 && words[2] == "address") return placed_ranks_[*rank].node->address;
  const auto port = std::ranges::find(job_->ports, words.back());
  if (words.size() != 4 || words[2] != "port" || port == job_->ports.end()) return std::nullopt;
  return std::to_string(task.ports[*rank][port - job_->ports.begin()]);
}

std::vector<const Device*> Launch::visible_devices(size_t rank) const {
  const Node& node = *placed_ranks_[rank].node;
  std::vector<const Device*> visible;
  if (placed_ranks_[rank].claim->devices.empty()) return visible;
  for (const size_t each : views_[view_of_[rank]]) {
    for (const DeviceClaim& claim : placed_ranks_[each].claim->devices) visible.push_back(&node.devices[claim.slot]);
  }
  return visible;
}

Variables Launch::masks(size_t rank) const {
  const Node& node = *placed_ranks_[rank].node;
  const std::vector<const Device*> visible = visible_devices(rank);
  const bool fenced = node.fences.devices || !group(rank).image.empty();
  Variables env;
  for (const VendorFacts& vendor : known_vendors()) {
    Visible theirs{.by_id = settings_.mask_by_id, .alone = fenced};
    for (const Device& device : node.devices) {
      theirs.on_node += vendor.covers(device) ? 1 : 0;
      theirs.alone = theirs.alone && !(vendor.covers(device) && device.files.empty());
    }
    std::ranges::copy_if(visible, std::back_inserter(theirs.devices),
                         [&](const Device* device) { return vendor.covers(*device); });
    if (theirs.on_node > 0 || (visible.empty() && vendor.always_masked)) vendor.mask(theirs, env);
  }
  overlay(env, described_masks(node, visible));
  for (const std::string& name : settings_.device_env) env[name] = Visible{visible}.numbers();
  return env;
}

Variables Launch::defaults(size_t rank) const {
  const Claim& claim = *placed_ranks_[rank].claim;
  Variables env;
  // Without this, each rank would start a thread for every CPU of its node.
  if (job_->gang) env["OMP_NUM_THREADS"] = std::to_string(std::max<Milli>(claim.cpus / one_whole, 1));
  // Keep a task within its share: by default JAX preallocates three quarters of the device, and TensorFlow nearly all.
  if (const Milli share = share_per_device(claim, *placed_ranks_[rank].node);
      !claim.devices.empty() && share < one_whole) {
    env[jax_fraction] = format_thousandths(std::max<Milli>(share * 3 / 4, 1));
    env["TF_FORCE_GPU_ALLOW_GROWTH"] = "true";
  }
  // Without these, torchrun dies of a warning instead of passing it on, or kills its workers 30 seconds later.
  if (job_->warning) {
    env["PET_SIGNALS_TO_HANDLE"] = "SIGTERM,SIGINT,SIGHUP,SIGQUIT,SIGUSR1,SIGUSR2,SIGURG,SIGXCPU";
    env["PET_SHUTDOWN_TIMEOUT"] =
        std::to_string(std::chrono::ceil<std::chrono::seconds>(job_->warning->lead + job_->grace).count());
  }
  return env;
}

Limits Launch::limits(size_t rank) const {
  const Node& node = *placed_ranks_[rank].node;
  const Group& wanted = group(rank);
  Limits limits;
  if (node.fences.cpus) limits.cpus = wanted.cpus;
  if (node.fences.memory && wanted.memory > 0) limits.memory = wanted.memory;
  const std::vector<const Device*> visible = visible_devices(rank);
  if (!node.fences.devices || (visible.empty() && lifts_masks(wanted))) return limits;
  limits.denied_files = node.foreign_files;
  for (const Device& device : node.devices) std::ranges::copy(device.files, std::back_inserter(limits.denied_files));
  // Partitions of one card share some device files, so never deny a file that a visible device needs.
  std::erase_if(limits.denied_files, [&](const std::string& file) {
    return std::ranges::any_of(visible,
                               [&](const Device* device) { return std::ranges::count(device->files, file) > 0; });
  });
  return limits;
}

}  // namespace allot
