#include "formats/nomad/job.h"

#include <re2/re2.h>

#include "formats/nomad/ports.h"
#include "formats/nomad/task.h"
#include "spec/sweeps/task_list.h"
#include "syntax/hcl/evaluator.h"

namespace allot::nomad {
namespace {

/// What a job passes down to its groups.
struct Inherited {
  std::string name;
  bool has_one_group = false;
  bool is_service = false;
  std::int64_t priority = 0;
  Rules rules;
  Variables meta;
  Variables variables;
  const Tree* reschedule = nullptr;
};

std::vector<Test> read_whereabouts(Section& job) {
  std::vector<Test> tests;
  const Strings centres = job.texts("datacenters");
  const auto as_pattern = [](const std::string& name) { return replace_all(RE2::QuoteMeta(name), "\\*", ".*"); };
  if (!centres.empty() && std::ranges::count(centres, "*") == 0) {
    tests.push_back({"node.datacenter", Operator::any_of, centres});
    if (join(centres, "").find('*') != std::string::npos)
      tests.back() = {"node.datacenter", Operator::matches, {"^(" + join(centres, "|", as_pattern) + ")$"}};
  }
  if (const std::string pool = job.text("node_pool", "default"); pool != "all")
    tests.push_back({"node.node_pool", Operator::equal, {pool}});
  for (Test& test : tests) test.or_missing = true;
  return tests;
}

/// The total number of retries. Nomad restarts a task in place, and begins those attempts afresh each time it
/// reschedules the task, so the two counts multiply.
std::int64_t retries_for(const Tree* restart_block, const Tree* reschedule_block, bool is_service) {
  constexpr std::int64_t endless = 1'000'000;
  Section restart(restart_block);
  Section reschedule(reschedule_block);
  if (restart.text("mode") == "delay" || reschedule.flag("unlimited", is_service)) return endless;
  const std::int64_t in_place = restart.integer("attempts", 0, endless).value_or(is_service ? 2 : 3);
  return std::min((in_place + 1) * (reschedule.integer("attempts", 0, endless).value_or(1) + 1) - 1, endless);
}

class GroupTranslator {
 public:
  GroupTranslator(const Inherited& job, const Tree& block, const Report& report)
      : job_(job), report_(report), block_(&block), name_(label_of(block_)), rules_(job.rules), draft_(block.where()) {}

  Tree translate() {
    read_tasks();
    const std::string name = job_.has_one_group ? job_.name : job_.name + '.' + name_;
    Ports ports = read_ports(networks_, report_);
    if (job_.rules.distinct_hosts) {
      ports.labels.push_back(job_.name);
    } else if (rules_.distinct_hosts) {
      ports.labels.push_back(job_.name + '.' + name_);
    }
    const bool expands = fill_in_tasks(ports.variables);
    const std::int64_t count = block_.integer("count", 0, most_tasks).value_or(1);
    draft_.put("name", name).put_if(count != 1, "replicas", count).put("distinct", ports.labels);
    put_tasks();
    draft_.put_if(expands, "expand", true).put("require", write_tests(rules_.tests)).put("prefer", preferences());
    draft_.put("ports", ports.dynamic).put_if(job_.priority != 0, "priority", job_.priority);
    put_life();
    block_.ignore({"ephemeral_disk", "scaling", "disconnect", "max_client_disconnect", "stop_after_client_disconnect",
                   "prevent_reschedule_on_lost"});
    report_.finish(block_, "group");
    return draft_.tree();
  }

 private:
  void read_tasks() {
    networks_ = block_.all("network");
    rules_.add(read_rules(block_, Scope::node, report_));
    const HostVolumes volumes = read_volumes(block_, report_);
    for (const auto& [label, volume] : volumes) rules_.tests.push_back({volume.attribute, Operator::exists});
    for (const Tree* tree : block_.all("task")) {
      Task task = located(tree->where(), [&] { return read_task(*tree, volumes, report_); });
      if (task.role == Task::Role::left_out) continue;
      rules_.add(task.rules);
      rules_.add({.preferences = task.resources.preferences});
      std::ranges::copy(task.resources.networks, std::back_inserter(networks_));
      tasks_.push_back(std::move(task));
    }
    if (tasks_.empty()) reject_at(block_.where(), "the group {} has no task", quote(name_));
  }

  bool fill_in_tasks(Variables variables) {
    const std::string index = tasks_.size() == 1 ? "${ALLOT_TASK}" : "${ALLOT_REPLICA}";
    variables.insert(job_.variables.begin(), job_.variables.end());
    variables["NOMAD_GROUP_NAME"] = name_;
    variables["NOMAD_ALLOC_INDEX"] = index;
    variables["NOMAD_ALLOC_NAME"] = fmt::format("{}.{}[{}]", job_.name, name_, index);
    variables["NOMAD_ALLOC_ID"] = variables["NOMAD_SHORT_ALLOC_ID"] = "${ALLOT_JOB}-" + index + "-${ALLOT_ATTEMPT}";
    bool expands = false;
    for (Task& task : tasks_) {
      task.meta.merge(block_.variables("meta"));
      task.meta.insert(job_.meta.begin(), job_.meta.end());
      expands = fill_in(task, variables) || expands;
    }
    return expands;
  }

  static Draft& put_task(Draft& draft, const Task& task) {
    Strings mounts;
    for (const Mount& mount : task.mounts) mounts.push_back(to_string(mount));
    return draft.put("image", task.image)
        .put("mounts", mounts)
        .put_if(task.skip_entrypoint, "entrypoint", false)
        .put("command", task.command)
        .put("cpus", Thousandths{task.resources.cpus})
        .put("memory", format_size(task.resources.memory_mib * mebibyte))
        .put("devices", write_request(task.resources.options))
        .put("env", task.env);
  }

  void put_tasks() {
    draft_.put("workdir", tasks_.front().workdir);
    if (tasks_.size() == 1) return void(put_task(draft_, tasks_.front()));
    const auto count = [&](Task::Role role) { return std::ranges::count(tasks_, role, &Task::role); };
    const bool one_among_sidecars = count(Task::Role::sidecar) + 1 == std::ssize(tasks_);
    if (!job_.is_service && count(Task::Role::sidecar) > 0 && count(Task::Role::leader) == 0 && !one_among_sidecars)
      report_.out.lose(block_.where(), "stopping the sidecars",
                       "allot does so only after one task; mark that as the leader");
    std::vector<Tree> groups;
    for (const Task& task : tasks_) {
      const bool leads = task.role == Task::Role::leader || (task.role == Task::Role::main && one_among_sidecars);
      Draft group(task.where);
      groups.push_back(put_task(group.put("name", task.name), task).put_if(leads, "succeed_after", 1).tree());
      if (task.workdir != tasks_.front().workdir)
        report_.out.lose(task.where, "'work_dir'", "the tasks of a group share one directory");
    }
    draft_.put("groups", groups).put("placement", "same_node").put("isolate_ranks", true);
  }

  [[nodiscard]] std::vector<Tree> preferences() const {
    std::vector<Tree> entries;
    for (const auto& [test, weight] : rules_.preferences)
      entries.push_back(Draft().put("test", describe(test)).put("weight", weight).tree());
    return entries;
  }

  void put_life() {
    const Tree* reschedule = block_.find("reschedule");
    const Tree* restart = block_.find("restart");
    std::int64_t retries = 0;
    for (const Task& task : tasks_) {
      retries = std::max(retries, retries_for(task.restart != nullptr ? task.restart : restart,
                                              reschedule != nullptr ? reschedule : job_.reschedule, job_.is_service));
    }
    if (job_.is_service && retries < retries_for(nullptr, nullptr, true))
      report_.out.lose(block_.where(), "a limit on a service's restarts",
                       "allot restarts a service until it is cancelled");
    draft_.put_if(job_.is_service, "restart", "always").put_if(!job_.is_service && retries > 0, "retries", retries);
    const Duration grace = std::ranges::max_element(tasks_, {}, &Task::grace)->grace;
    draft_.put("grace", grace % std::chrono::seconds(1) == Duration{}
                            ? fmt::format("{}s", grace / std::chrono::seconds(1))
                            : fmt::format("{}ms", grace.count()));
  }

  const Inherited& job_;
  const Report& report_;
  Section block_;
  std::string name_;
  Rules rules_;
  std::vector<Task> tasks_;
  std::vector<const Tree*> networks_;
  Draft draft_;
};

Inherited read_inherited(Section& job, const Report& report) {
  constexpr std::int64_t usual_priority = 50;
  constexpr std::int64_t highest_priority = 32'766;
  const std::string id = job.text("id", job.text(hcl::label_key, job.text("name")));
  if (id.empty()) reject("a job needs a name, as in job \"train\"");
  const std::string type = lower(job.text("type", "service"));
  if (type == "system" || type == "sysbatch") {
    job.lose({"type"}, "allot runs a job once, and not on every node", report.out);
  } else if (type != "service" && type != "batch") {
    reject_at(job.find("type")->where(), "type: {} is not known; use 'service' or 'batch'", quote(type));
  }
  Inherited common{.name = job.text("name", id), .is_service = !type.ends_with("batch")};
  common.priority = job.integer("priority", 1, highest_priority).value_or(usual_priority) - usual_priority;
  common.rules.tests = read_whereabouts(job);
  common.rules.add(read_rules(job, Scope::node, report));
  common.meta = job.variables("meta");
  common.reschedule = job.find("reschedule");
  const Strings centres = job.texts("datacenters");
  common.variables = {{"NOMAD_JOB_ID", id},
                      {"NOMAD_JOB_NAME", common.name},
                      {"NOMAD_NAMESPACE", job.text("namespace", "default")},
                      {"NOMAD_REGION", job.text("region", "global")},
                      {"NOMAD_DC", fmt::format("${{node.datacenter:-{}}}",
                                               !centres.empty() && is_word(centres.front()) ? centres.front() : "dc1")},
                      {"NOMAD_ALLOC_DIR", "."},
                      {"NOMAD_TASK_DIR", "."},
                      {"NOMAD_SECRETS_DIR", "."}};
  return common;
}

}  // namespace

void Report::finish(Section& block, std::string_view what) const {
  if (what == "job" || what == "group" || what == "task") {
    lose_blocks(block, {"vault", "identity", "secret", "consul"}, "allot hands out no secrets");
    lose_blocks(block, {"spread"}, "allot packs tasks; distinct_hosts keeps them apart");
    for (const Tree* service : block.all("service"))
      out.warn(service->where(), "the service is not registered or checked; 'allot status' shows its ports");
    block.ignore({"update", "migrate", "shutdown_delay"});
  }
  strict ? block.reject_rest(what) : block.lose_rest("allot does not know this key", out);
}

void Report::lose_blocks(Section& holder, Section::Keys types, std::string_view why) const {
  for (const std::string_view type : types) {
    for (const Tree* block : holder.all(type)) {
      if (strict || !is_blank(*block)) out.lose(block->where(), quote(type), why);
    }
  }
}

std::string label_of(Section& block) {
  const Tree* label = block.find(hcl::label_key);
  if (label == nullptr) reject_at(block.where(), "this block needs a name");
  return read_argument(*label);
}

void translate_job(const Tree& block, const Report& report) {
  Section job(&block);
  Inherited common = read_inherited(job, report);
  std::vector<Tree> groups;
  for (const Tree* group : job.all("group")) groups.push_back(*group);
  for (const Tree* task : job.all("task")) {
    Section own(task);
    groups.push_back(Draft(task->where()).put(std::string(hcl::label_key), label_of(own)).put("task", *task).tree());
  }
  report.lose_blocks(job, {"periodic", "parameterized", "multiregion"}, "allot runs a job once, when it is submitted");
  if (groups.size() > 1 || (groups.size() == 1 && Section(groups.data()).integer("count", 0, most_tasks) > 1))
    job.lose({"all_at_once"}, "groups and their copies start one by one", report.out);
  job.ignore({"all_at_once", "ui", "consul_token", "vault_token", "consul_namespace", "vault_namespace"});
  report.finish(job, "job");
  if (groups.empty()) reject("the job {} has no group", quote(common.name));
  common.has_one_group = groups.size() == 1;
  for (const Tree& group : groups) report.out.documents.push_back(GroupTranslator(common, group, report).translate());
}

}  // namespace allot::nomad
