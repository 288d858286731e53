#include "spec/fleets/site_file.h"

#include "spec/fields.h"
#include "spec/fleets/fleet_file.h"
#include "syntax/draft.h"

namespace allot {
namespace {

constexpr std::int64_t most_pilots = 10'000;
constexpr std::int64_t widest_pilot = 4096;
constexpr std::int64_t most_direct_jobs = 100'000;
constexpr std::int64_t highest_rate = 60'000;

/// "500" or "500h", and also "90m".
Duration parse_node_hours(const std::string& text) {
  const bool is_number = !text.empty() && text.find_first_not_of("0123456789.") == std::string::npos;
  return parse_duration(is_number ? text + 'h' : text);
}

/// For what goes into an engine's directives, where no quoting is safe with all of them.
std::string read_directive(const Tree& tree) {
  if (printable(tree.text()) != tree.text())
    reject_at(tree.where(), "{} must be one line of plain text", quote(tree.text()));
  return tree.text();
}

Strings read_list(const Fields& fields, std::string_view key, std::string (*read)(const Tree&)) {
  Strings items;
  std::ranges::transform(fields.items(key), std::back_inserter(items), read);
  return items;
}

std::string read_line(const Fields& fields, std::string_view key) {
  return fields.find(key) == nullptr ? "" : read_directive(*fields.find(key));
}

Node read_node_of_kind(Tree entry) {
  for (const auto* key : {"engine_args", "ask_for_devices", "nodes_per_pilot", "max_pilots", "count"}) entry.erase(key);
  if (Tree* devices = entry.find("devices"); devices != nullptr && devices->is_list()) {
    for (Tree& device : devices->children()) {
      if (device.is_map() && device.find("vendor") == nullptr) device.set("vendor", Tree::of(unknown_vendor));
    }
  }
  return read_fleet({Draft().put("nodes", std::vector{entry}).tree()}, entry.where(), FleetUse::addition).nodes.front();
}

Kind read_kind(const Tree& entry, const Site& site, const Strings& common_args) {
  const Fields fields(entry, "kind of node",
                      {"name", "cpus", "memory", "attributes", "devices", "engine_args", "ask_for_devices",
                       "nodes_per_pilot", "max_pilots", "count"});
  static_cast<void>(fields.required("name"));
  if (site.declared) static_cast<void>(fields.required("cpus"));
  Kind kind{read_node_of_kind(entry), common_args};
  std::ranges::move(read_list(fields, "engine_args", read_directive), std::back_inserter(kind.engine_args));
  kind.ask_for_devices = fields.find("ask_for_devices") == nullptr || fields.flag("ask_for_devices");
  kind.nodes_per_pilot = fields.integer("nodes_per_pilot", 1, widest_pilot).value_or(1);
  kind.max_pilots =
      std::min<size_t>(site.max_pilots, fields.integer("max_pilots", 0, most_pilots).value_or(most_pilots));
  if (const auto count = fields.integer("count", 1, most_pilots * widest_pilot))
    kind.max_pilots = std::min(kind.max_pilots, *count / kind.nodes_per_pilot);
  return kind;
}

void read_route(const Fields& fields, Site& site) {
  site.host = read_line(fields, "host");
  if (site.host.starts_with('-') || site.host.find(' ') != std::string::npos)
    reject_at(fields.find("host")->where(), "host: {} is not [USER@]HOST; options for ssh go in 'ssh'",
              quote(site.host));
  if (!fields.items("ssh").empty()) site.ssh = read_list(fields, "ssh", read_argument);
  site.login = read_list(fields, "login", read_argument);
  site.files = read_line(fields, "files");
  site.server = read_line(fields, "server");
  if (fields.find("tunnel") != nullptr) site.tunnel = fields.flag("tunnel");
  site.tunnel_address = read_line(fields, "tunnel_address");
  fields.exclude("server", "tunnel", "both say how pilots reach the server");
}

}  // namespace

Site read_site(const Tree& document) {
  constexpr std::int64_t usual_pilots = 4;
  const Fields fields(
      document, "site",
      {"name",   "engine",         "nodes",    "host",     "ssh",         "login",    "files",   "server",
       "tunnel", "tunnel_address", "queue",    "account",  "engine_args", "launcher", "image",   "program",
       "setup",  "workdir",        "declared", "mask",     "max_pilots",  "time",     "warning", "idle",
       "poll",   "device_class",   "max_jobs", "max_rate", "budget"});
  Site site{.name = read_word(fields.required("name")), .engine = lower(fields.required("engine").text())};
  read_route(fields, site);
  site.queue = read_line(fields, "queue");
  site.account = read_line(fields, "account");
  site.launcher = read_list(fields, "launcher", read_argument);
  site.image = read_line(fields, "image");
  site.program = read_line(fields, "program");
  site.setup = read_list(fields, "setup", read_argument);
  site.workdir = read_line(fields, "workdir");
  site.declared = fields.flag("declared");
  site.mask = read_line(fields, "mask");
  site.device_class = read_line(fields, "device_class");
  site.max_pilots = fields.integer("max_pilots", 0, most_pilots).value_or(usual_pilots);
  site.max_jobs = fields.integer("max_jobs", 1, most_direct_jobs).value_or(site.max_jobs);
  site.max_rate = fields.integer("max_rate", 1, highest_rate).value_or(site.max_rate);
  site.budget = fields.read("budget", parse_node_hours);
  site.time = fields.read("time", parse_duration);
  if (site.time && *site.time < std::chrono::seconds(1))
    reject_at(fields.find("time")->where(), "time: a pilot needs some time");
  site.warning = fields.read("warning", parse_duration).value_or(site.warning);
  site.idle = fields.read("idle", parse_duration).value_or(site.idle);
  site.poll = fields.read("poll", parse_duration).value_or(site.poll);

  for (const Tree& entry : fields.required("nodes").items()) {
    Kind kind = read_kind(entry, site, read_list(fields, "engine_args", read_directive));
    if (std::ranges::any_of(site.kinds, [&](const Kind& other) { return other.node.name == kind.node.name; }))
      reject_at(entry.where(), "two kinds of node are named {}", quote(kind.node.name));
    site.kinds.push_back(std::move(kind));
  }
  if (site.kinds.empty()) reject_at(document.where(), "the site has no kind of node; list them under 'nodes:'");
  return site;
}

}  // namespace allot
