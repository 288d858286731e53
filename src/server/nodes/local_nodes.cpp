#include "server/nodes/local_nodes.h"

#include <algorithm>

#include "spec/fleets/fleet_file.h"

namespace allot {

LocalNodes::LocalNodes(const Settings& settings, const std::string& host, std::string address)
    : rehearsal_(settings.rehearsal), address_(address.empty() ? "127.0.0.1" : std::move(address)) {
  if (!rehearsal_ && !settings.no_local) names_.push_back(host);
  if (settings.fleet_file.empty()) return;
  FleetReading fleet =
      read_fleet(settings.fleet, Location::in(settings.fleet_file), rehearsal_ ? FleetUse::whole : FleetUse::addition);

  for (Node& node : fleet.nodes) {
    if (rehearsal_) names_.push_back(node.name);
    declared_.emplace(lower(node.name), std::move(node));
  }
  if (rehearsal_ || !settings.listen.empty() || declared(host) != nullptr) return;
  warnings_.push_back(fmt::format("{} has no node named {}, so it adds nothing; to try its nodes out, use --rehearse",
                                  settings.fleet_file, quote(host)));
}

const Node* LocalNodes::declared(const std::string& name) const {
  auto entry = declared_.find(lower(name));
  if (entry == declared_.end() && !rehearsal_) entry = declared_.find(lower(name.substr(0, name.find('.'))));
  return entry == declared_.end() ? nullptr : &entry->second;
}

void LocalNodes::recall(const std::string& name) {
  if (std::ranges::count(names_, name) == 0) retired_.insert(names_.emplace_back(name));
}

Node LocalNodes::resolve(Node found, bool is_remote) const {
  if (found.address == "127.0.0.1" || found.address == "::1") found.address.clear();  // It is on this machine.
  if (const Node* entry = declared(found.name)) found = rehearsal_ ? *entry : with_declared(found, *entry);
  // A host's name need not resolve, and a rehearsal's tasks are all here, whatever address their node declares.
  const bool is_made_up =
      !is_remote && (found.address == found.name || (rehearsal_ && !found.address.starts_with("127.")));
  if (found.address.empty() || is_made_up) found.address = address_;
  return found;
}

}  // namespace allot
