#include "formats/openpai/role.h"

#include <re2/re2.h>

#include "model/node.h"
#include "spec/sweeps/task_list.h"

namespace allot::openpai {
namespace {

const Tree* entry_named(const Tree* list, const std::string& name, const std::string& type = "") {
  for (const Tree& item : list == nullptr ? std::span<const Tree>{} : list->items()) {
    Section entry(&item);
    if (entry.text("name") == name && (type.empty() || lower(entry.text("type")) == type)) return &item;
  }
  return nullptr;
}

/// Fills in `<% $parameters.x %>` and the like. As in OpenPAI, an unknown reference stays in the text.
std::string rendered(const std::string& text, const std::map<std::string, const Tree*>& scopes, const Location& where,
                     Translation& out) {
  static const RE2 tag(R"((?s)(.*?)(<%\s*\$([\w.\[\]-]+)\s*%>))");
  std::string result;
  re2::StringPiece rest(text);
  for (std::array<std::string, 3> parts; RE2::Consume(&rest, tag, parts.data(), &parts[1], &parts[2]);) {
    const auto& [before, whole, path] = parts;
    const Strings keys = split(path, ".[]");
    const Tree* value = !keys.empty() && scopes.contains(keys.front()) ? scopes.at(keys.front()) : nullptr;
    for (size_t i = 1; i < keys.size() && value != nullptr; ++i) {
      const auto position = value->is_list() ? leading_number(keys[i]) : std::nullopt;
      value = position >= 0 && position < std::ssize(value->children()) ? &value->children()[position.value_or(0)]
                                                                        : value->find(keys[i]);
    }
    if (value == nullptr) out.warn(where, quote(whole) + " names nothing, and stays as it is");
    if (value != nullptr && keys.front() == "secrets")
      out.warn(where, "a secret becomes part of the command, which others on its node can see");
    result += before + (value == nullptr ? whole : join(value->items(), ",", read_argument));
  }
  return result.append(rest.data(), rest.size());
}

std::string read_script(Section& job, Section& role, const std::string& name, Translation& out) {
  const std::string chosen = Section(job.find("defaults")).text("deployment");
  const Tree* deployment = entry_named(job.find("deployments"), chosen);
  if (!chosen.empty() && deployment == nullptr)
    reject_at(job.find("defaults")->where(), "there is no deployment {}", quote(chosen));
  Section around(Section(Section(deployment).find("taskRoles")).find(name));

  std::map<std::string, const Tree*> scopes{{"parameters", job.find("parameters")}, {"secrets", job.find("secrets")}};
  for (const auto* type : {"data", "script", "output"})
    scopes[type] = entry_named(job.find("prerequisites"), role.text(type), type);
  if (role.texts("commands").empty()) reject_at(role.where(), "the task role {} has no 'commands'", quote(name));
  std::string script = "set -o errexit -o nounset -o pipefail\n";
  for (const Strings& lines : {around.texts("preCommands"), role.texts("commands"), around.texts("postCommands")}) {
    for (const std::string& line : lines) script += rendered(std::string(trim(line)), scopes, role.where(), out) + '\n';
  }
  return script;
}

std::string read_image(Section& job, Section& role, Translation& out) {
  const std::string name = role.text("dockerImage");
  if (name.empty()) return "";
  const Tree* entry = entry_named(job.find("prerequisites"), name, "dockerimage");
  if (entry == nullptr)
    reject_at(role.find("dockerImage")->where(), "dockerImage: no prerequisite of type dockerimage is named {}",
              quote(name));
  Section image(entry);
  image.lose({"auth"}, "log in to the registry on each node", out);
  return image.required("uri").text();
}

void read_resources(Section resources, Role& role) {
  constexpr std::int64_t most_cpus = 100'000;
  constexpr std::int64_t most_ports = 62;
  role.gpus = read_integer(resources.required("gpu"), 0, DeviceSet::capacity);
  role.cpus = read_integer(resources.required("cpu"), 1, most_cpus);
  role.memory_mib = read_integer(resources.required("memoryMB"), 1, most_mebibytes);
  role.ports = {{"http", {"http"}}, {"ssh", {"ssh"}}};
  const Tree* ports = resources.find("ports");
  for (const Tree& label : ports == nullptr ? std::span<const Tree>{} : ports->entries()) {
    Strings& names = role.ports[label.key()] = {lower(label.key())};
    while (std::ssize(names) < read_integer(label, 1, most_ports))
      names.push_back(fmt::format("{}_{}", names.front(), names.size() + 1));
  }
  resources.reject_rest("resourcePerInstance");
}

Role read_role(Section& job, const Tree& tree, Translation& out) {
  Section keys(&tree);
  if (!is_variable_name(tree.key()))
    reject_at(tree.where(), "{} cannot name a task role; use letters, digits and '_'", quote(tree.key()));
  Role role{.name = tree.key(), .where = tree.where()};
  role.instances = keys.integer("instances", 1, most_tasks).value_or(1);
  role.retries = keys.integer("taskRetryCount", 0, most_tasks).value_or(0);
  role.image = read_image(job, keys, out);
  role.script = read_script(job, keys, role.name, out);
  read_resources(Section(&keys.required("resourcePerInstance")), role);

  Section completion(keys.find("completion"));
  const auto rule = [&](std::string_view key, std::int64_t usual) {
    const std::int64_t count = completion.integer(key, -1, most_tasks).value_or(0);
    return count == 0 ? usual : count;
  };
  role.min_failed = rule("minFailedInstances", 1);
  role.min_succeeded = rule("minSucceededInstances", role.instances);
  completion.reject_rest("completion");

  Section container(keys.find("extraContainerOptions"));
  role.shared_mib = container.integer("shmMB", 0, most_mebibytes).value_or(0);
  container.lose_rest("a container gets only its devices, and the host's network", out);
  keys.lose({"prerequisites"}, "allot runs no plugins", out);
  keys.reject_rest("task role");
  return role;
}

}  // namespace

std::vector<Role> read_roles(Section& job, Translation& out) {
  std::vector<Role> roles;
  for (const Tree& role : job.required("taskRoles").entries()) roles.push_back(read_role(job, role, out));
  if (roles.empty()) reject("the job has no task role");
  return roles;
}

}  // namespace allot::openpai
