// Translates an OpenPAI job (protocol version 2) into one gang, or without `gangAllocation` into a job for each role.
#include "formats/openpai/openpai.h"
#include "formats/openpai/role.h"
#include "spec/jobs/layer.h"

namespace allot::openpai {
namespace {

class JobTranslator {
 public:
  JobTranslator(const Tree& document, const Surroundings& around, Translation& out)
      : job_(&document),
        extras_(job_.find("extras")),
        hived_(extras_.find("hivedScheduler")),
        out_(out),
        roles_(read_roles(job_, out)) {
    constexpr std::int64_t most_retries = 1'000'000;
    if (const Tree& version = job_.required("protocolVersion"); leading_number(version.text()) != 2)
      reject_at(version.where(), "protocolVersion: allot reads version 2, not {}", quote(version.text()));
    Section defaults(job_.find("defaults"));
    identity_ = {around.user, job_.required("name").text(), defaults.text("virtualCluster", "default")};
    retries_ = job_.integer("jobRetryCount", 0, most_retries).value_or(0);
    std::int64_t instances = 0;
    for (const Role& role : roles_) instances += role.instances;
    if (instances > most_ranks)
      reject("a job may have at most {} instances, since each is told of all the others", most_ranks);
  }

  void translate() {
    extras_.flag("gangAllocation", true) ? add_gang() : add_independent_roles();
    for (const Tree& role : hived_roles()) {
      if (std::ranges::count(roles_, role.key(), &Role::name) == 0)
        reject_at(role.where(), "there is no task role {}", quote(role.key()));
    }
    hived_.ignore({"lazyPreemptionEnable", "gangReleaseEnable", "ignoreK8sSuggestedNodes"});
    hived_.reject_rest("hivedScheduler");
    extras_.ignore({"submitFrom", "jobStatusChangeNotification"});
    extras_.lose_rest("allot runs no plugins, and mounts no storage", out_);
    job_.ignore({"type", "version", "contributor", "description", "prerequisites"});
    job_.reject_rest("OpenPAI job");
  }

 private:
  void add_gang() {
    std::vector<Tree> groups;
    for (const Role& role : roles_) {
      Draft group(role.where);
      group.put("name", role.name).put("ranks", role.instances);
      put_role(group, role, role_variables(role, true));
      groups.push_back(group.put_if(role.min_failed != 1, "fail_after", count_or_never(role.min_failed)).tree());
    }
    Draft job(job_.where());
    job.put("name", identity_.job)
        .put("groups", groups)
        .put("isolate_ranks", true)
        .put_if(retries_ > 0, "retries", retries_);
    out_.documents.push_back(put_common(job, roles_).put("env", job_variables(identity_, roles_, true)).tree());
  }

  void add_independent_roles() {
    const Location& where = extras_.required("gangAllocation").where();
    if (roles_.size() > 1)
      out_.lose(where, "completion across task roles", "without gangAllocation each role is a job of its own");
    if (retries_ > 0) out_.lose(where, "'jobRetryCount'", "without gangAllocation only taskRetryCount counts");
    for (const Role& role : roles_) {
      for (const auto* peers : {"PAI_HOST_IP_", "PAI_PORT_LIST_", "_HOST_LIST"}) {
        if (role.script.find(peers) != std::string::npos)
          out_.lose(role.where, "the use of other tasks' addresses", "they are known only with gangAllocation");
      }
      Variables env = job_variables(identity_, roles_, false);
      env.merge(role_variables(role, false));
      Draft job(role.where);
      job.put("name", roles_.size() == 1 ? identity_.job : identity_.job + '.' + role.name)
          .put("replicas", role.instances);
      put_role(job, role, env);
      job.put("fail_after", count_or_never(role.min_failed)).put_if(role.retries > 0, "retries", role.retries);
      out_.documents.push_back(put_common(job, {role}).tree());
    }
  }

  static Tree count_or_never(std::int64_t count) { return count < 0 ? Tree::of("never") : Tree::number(count); }

  void put_role(Draft& draft, const Role& role, const Variables& env) {
    Section hived(Section(hived_.find("taskRoles")).find(role.name));
    std::vector<Test> sku;
    if (const std::string type = hived.text("skuType"); !type.empty())
      sku.push_back({.attribute = role.gpus > 0 ? "sku" : "node.sku", .values = {type}, .or_missing = role.gpus == 0});
    if (const std::string cell = hived.text("pinnedCellId"); !cell.empty())
      sku.push_back({.attribute = "node.cell", .values = {cell}, .or_missing = true});
    hived.ignore({"skuNum", "affinityGroupName"});
    hived.reject_rest("hivedScheduler role");
    const bool ends_early = role.min_succeeded > 0 && (role.min_succeeded < role.instances ||
                                                       (role.min_succeeded == role.instances && roles_.size() > 1));
    draft.put("image", role.image)
        .put_if(!role.image.empty(), "entrypoint", false)
        .put("command", Strings{"bash", "-c", role.script})
        .put("cpus", role.cpus)
        .put("memory", format_size(role.memory_mib * mebibyte))
        .put_if(role.gpus > 0, "devices", fmt::format("{} any", role.gpus))
        .put("require", write_tests(sku))
        .put_if(ends_early, "succeed_after", role.min_succeeded)
        .put("env", env);
  }

  Draft& put_common(Draft& job, const std::vector<Role>& roles) {
    // OpenPAI's priorities, less the 10 of its default class, so that the default becomes allot's 0.
    const std::map<std::string, int> priorities{{"crit", 110}, {"prod", 90}, {"test", 0}, {"oppo", -11}};
    const std::string rank = lower(hived_.text("jobPriorityClass", "test"));
    if (!priorities.contains(rank))
      reject_at(hived_.where(), "jobPriorityClass: {} is not known; use crit, prod, test or oppo", quote(rank));
    std::set<std::string> ports;
    for (const Role& role : roles) {
      for (const auto& [label, names] : role.ports) ports.insert(names.begin(), names.end());
    }
    return job.put("ports", Strings(ports.begin(), ports.end()))
        .put("tenant", identity_.virtual_cluster)
        .put_if(rank != "test", "priority", priorities.at(rank))
        .put_if(rank == "oppo", "borrow", "only");
  }

  std::span<const Tree> hived_roles() {
    const Tree* roles = hived_.find("taskRoles");
    return roles == nullptr ? std::span<const Tree>{} : roles->entries();
  }

  Section job_;
  Section extras_;
  Section hived_;
  Translation& out_;
  std::vector<Role> roles_;
  Identity identity_;
  std::int64_t retries_ = 0;
};

}  // namespace

bool is_job(const Tree& document) { return has_key(document, {"protocolVersion", "taskRoles"}); }

void translate_job(const Tree& document, const Surroundings& around, Translation& out) {
  if (!has_key(document, {"protocolVersion"}))
    reject("this OpenPAI job has no 'protocolVersion'; allot reads version 2");
  JobTranslator(document, around, out).translate();
}

}  // namespace allot::openpai
