#include "formats/sbatch/allocation.h"

#include <re2/re2.h>

#include "formats/sbatch/values.h"
#include "formats/section.h"
#include "model/node.h"
#include "spec/jobs/layer.h"

namespace allot::sbatch {
namespace {

using Resources = std::vector<Resource>;

std::int64_t divide_up(std::int64_t total, std::int64_t parts) { return (total + parts - 1) / parts; }

std::int64_t total_of(const Resources& gpus) {
  std::int64_t total = 0;
  for (const Resource& each : gpus) total += each.count;
  return total;
}

class AllocationReader {
 public:
  AllocationReader(Directives& directives, Translation& out) : directives_(directives), out_(out) {}

  Allocation read() {
    per_node_ = read_gpus("gpus-per-node", "SLURM_GPUS_PER_NODE");
    per_job_ = read_gpus("gpus", "SLURM_GPUS");
    per_task_ = read_gpus("gpus-per-task", "SLURM_GPUS_PER_TASK");
    cpus_per_task_ = directives_.take_count("cpus-per-task");
    tasks_per_gpu_ = directives_.take_count("ntasks-per-gpu");
    read_resource_list("gres", per_node_);
    read_resource_list("tres-per-task", per_task_);
    read_layout();
    settle_gpus();
    read_binding();
    read_cpus();
    read_memory();
    return std::move(result_);
  }

 private:
  Resources read_gpus(std::string_view name, const std::string& variable) {
    const Directive* directive = directives_.take(name);
    if (directive == nullptr) return {};
    result_.variables[variable] = directive->value;
    return directive->read([](const std::string& text) {
      Resources gpus;
      for (const std::string& entry : split(text, ",")) gpus.push_back(parse_resource("gpu:" + entry));
      std::erase_if(gpus, [](const Resource& each) { return each.count == 0; });
      return gpus;
    });
  }

  void read_resource_list(std::string_view name, Resources& gpus) {
    constexpr std::int64_t percent = 100;
    const Directive* directive = directives_.take(name);
    if (directive == nullptr || lower(directive->value) == "none") return;
    Resources found;
    for (const std::string& entry : split(directive->value, ",")) {
      const Resource resource = directive->read([&](const std::string&) { return parse_resource(entry); });
      if (resource.count == 0) continue;
      if (resource.name == "gpu") {
        found.push_back(resource);
      } else if (resource.name == "cpu" && name != "gres") {
        cpus_per_task_ = resource.count;
      } else if (resource.name == "mps" && name == "gres" && resource.count < percent) {
        result_.devices.push_back({.amount = {.share = resource.count * one_whole / percent}, .type = "gpu"});
      } else {
        out_.lose(directive->where, "the resource " + quote(entry), "it is a Slurm site's own; ask with --devices");
      }
    }
    if (total_of(found) > 0 && total_of(found) >= total_of(gpus)) gpus = found;
  }

  /// Returns the least number of nodes, if the script gives one. A range of counts gets its smallest.
  std::optional<std::int64_t> read_nodes() {
    std::optional<std::int64_t> nodes;
    if (const Directive* given = directives_.take("nodes")) {
      nodes = given->read([](const std::string& text) {
        return parse_integer(text.substr(0, text.find_first_of("-,", 1)), 1, most_ranks);
      });
    }
    if (const Directive* excluded = directives_.take("exclude")) {
      for (const std::string& host : excluded->read(parse_host_list))
        result_.require.push_back({"node.name", Operator::unequal, {host}});
    }
    const Directive* listed = directives_.take("nodelist");
    const Strings hosts = listed == nullptr ? Strings{} : listed->read(parse_host_list);
    if (hosts.empty()) return nodes;
    if (nodes.value_or(0) > std::ssize(hosts)) {
      directives_.lose("nodelist", "allot can name all of a job's nodes, or none");
      return nodes;
    }
    result_.require.push_back({"node.name", Operator::any_of, hosts});
    return nodes.value_or(std::ssize(hosts));
  }

  /// Where Slurm would be free to choose, this takes as few nodes as the options allow.
  void read_layout() {
    const auto least_nodes = read_nodes();
    const auto per_node = directives_.take_count("ntasks-per-node");
    auto tasks = directives_.take_count("ntasks");
    std::int64_t nodes = least_nodes.value_or(1);
    if (tasks && per_node) nodes = std::max(nodes, divide_up(*tasks, *per_node));
    if (!least_nodes && !per_node_.empty()) nodes = std::max(nodes, divide_up(total_of(per_job_), total_of(per_node_)));
    if (!tasks && per_node) tasks = nodes * *per_node;
    if (!tasks && !per_job_.empty() && !per_task_.empty()) tasks = divide_up(total_of(per_job_), total_of(per_task_));
    if (const auto gpus = std::max(total_of(per_job_), nodes * total_of(per_node_));
        !tasks && tasks_per_gpu_ && gpus > 0)
      tasks = std::min(gpus, most_tasks) * *tasks_per_gpu_;
    if (tasks.value_or(0) > most_tasks) reject("a script may have at most {} tasks", most_tasks);
    result_.tasks = tasks.value_or(nodes);
    result_.nodes = std::min(nodes, result_.tasks);
    if (result_.nodes > most_ranks) reject("a script may have at most {} nodes", most_ranks);
    if (tasks) result_.variables["SLURM_NTASKS"] = result_.variables["SLURM_NPROCS"] = std::to_string(*tasks);
    if (per_node) result_.variables["SLURM_NTASKS_PER_NODE"] = std::to_string(*per_node);
  }

  /// Each node gets the largest of what the options ask for there.
  void settle_gpus() {
    Resources for_tasks = per_task_;
    for (Resource& each : for_tasks) each.count = std::min(each.count, most_tasks) * result_.tasks_per_node();
    Resources for_job = per_job_;
    for (Resource& each : for_job) each.count = divide_up(each.count, result_.nodes);
    Resources gpus = per_node_;
    for (const Resources* other : {&for_tasks, &for_job}) {
      const bool says_more = total_of(*other) == total_of(gpus) && !gpus.empty() && gpus.front().type.empty();
      if (says_more || total_of(*other) > total_of(gpus)) gpus = *other;
    }
    if (tasks_per_gpu_ && gpus.empty()) gpus = {{.count = divide_up(result_.tasks_per_node(), *tasks_per_gpu_)}};
    if (total_of(gpus) > static_cast<std::int64_t>(DeviceSet::capacity))
      reject("a node can have at most {} GPUs; give --nodes", DeviceSet::capacity);
    for (const Resource& each : gpus) {
      Need& need =
          result_.devices.emplace_back(Need{.amount = {.whole = static_cast<size_t>(each.count)}, .type = "gpu"});
      if (!each.type.empty()) need.tests.push_back({"model", Operator::equal, {each.type}});
    }
    if (total_of(per_job_) % result_.nodes != 0)
      out_.warn(directives_.take("gpus")->where,
                fmt::format("all nodes get equally many GPUs, so each gets {}", total_of(gpus)));
  }

  void read_binding() {
    static const RE2 form(R"((?:verbose,)?(none|per_task|single)(?::([1-9]\d{0,5}))?)");
    result_.gpus_per_binding = tasks_per_gpu_ ? 1 : total_of(per_task_);
    result_.tasks_per_binding = tasks_per_gpu_.value_or(1);
    const Directive* given = directives_.take("gpu-bind");
    if (given == nullptr) return;
    std::string kind;
    std::string digits;
    if (!RE2::FullMatch(given->value, form, &kind, &digits))
      return directives_.lose("gpu-bind", "allot has only none, per_task and single");
    const std::int64_t count = leading_number(digits).value_or(1);
    result_.gpus_per_binding = kind == "none" ? 0 : kind == "single" ? 1 : count;
    result_.tasks_per_binding = kind == "single" ? count : 1;
  }

  void read_cpus() {
    const auto per_gpu = directives_.take_count("cpus-per-gpu");
    const auto least = directives_.take_count("mincpus");
    result_.has_cpus_per_task = cpus_per_task_.has_value();
    if (per_gpu) result_.variables["SLURM_CPUS_PER_GPU"] = std::to_string(*per_gpu);
    const std::int64_t cpus = std::max({result_.tasks_per_node() * cpus_per_task_.value_or(1),
                                        result_.gpus_per_node() * per_gpu.value_or(0), least.value_or(1)});
    if (cpus > most_tasks) reject("a node can have at most {} CPUs", most_tasks);
    if (cpus > 1 || cpus_per_task_) result_.cpus = cpus;
  }

  void read_memory() {
    const Directive* earlier = nullptr;
    for (const auto& [name, variable, factor] : {std::tuple{"mem", "SLURM_MEM_PER_NODE", std::int64_t{1}},
                                                 {"mem-per-cpu", "SLURM_MEM_PER_CPU", result_.cpus.value_or(1)},
                                                 {"mem-per-gpu", "SLURM_MEM_PER_GPU", result_.gpus_per_node()}}) {
      const Directive* given = directives_.take(name);
      if (given == nullptr) continue;
      if (earlier != nullptr) reject_at(given->where, "--{} cannot go with --{}; give one", name, earlier->name);
      earlier = given;
      const std::int64_t amount = given->read(parse_mebibytes);
      if (amount * factor > most_mebibytes) reject_at(given->where, "{} is too much", given->quoted());
      if (amount == 0) out_.warn(given->where, given->quoted() + " reserves no memory, and sets no limit");
      result_.memory_mib = amount * factor;
      result_.variables[variable] = std::to_string(amount);
    }
  }

  static constexpr std::int64_t most_tasks = 1'000'000;

  Directives& directives_;
  Translation& out_;
  Allocation result_;
  Resources per_node_;
  Resources per_job_;
  Resources per_task_;
  std::optional<std::int64_t> cpus_per_task_;
  std::optional<std::int64_t> tasks_per_gpu_;
};

}  // namespace

std::int64_t Allocation::gpus_per_node() const {
  size_t total = 0;
  for (const Need& need : devices) total += need.amount.whole;
  return static_cast<std::int64_t>(total);
}

Allocation read_allocation(Directives& directives, Translation& out) {
  return AllocationReader(directives, out).read();
}

}  // namespace allot::sbatch
