#include "server/roster.h"

#include <algorithm>

#include "spec/fleet_file.h"

namespace allot {

Roster::Roster(const Settings& settings, const std::string& host) : rehearsal_(settings.rehearsal) {
  if (!rehearsal_) names_.push_back(host);
  if (settings.fleet_file.empty()) return;
  FleetReading fleet =
      read_fleet(settings.fleet, Location::in(settings.fleet_file), rehearsal_ ? FleetUse::whole : FleetUse::addition);
  warnings_ = std::move(fleet.losses);
  for (Node& node : fleet.nodes) {
    const bool is_host =
        equal_ignoring_case(node.name, host) || equal_ignoring_case(node.name, host.substr(0, host.find('.')));
    if (!rehearsal_ && !is_host) continue;
    const std::string name = rehearsal_ ? node.name : host;
    if (rehearsal_) names_.push_back(name);
    declared_.emplace(name, std::move(node));
  }
  if (!declared_.empty()) return;
  warnings_.push_back(fmt::format("{} has no node named {}, so it adds nothing; to try its nodes out, use --rehearse",
                                  settings.fleet_file, quote(host)));
}

void Roster::recall(const std::string& name) {
  if (std::ranges::count(names_, name) == 0) retired_.insert(names_.emplace_back(name));
}

Node Roster::resolve(Node found) const {
  if (const Node* entry = declared(found.name)) found = rehearsal_ ? *entry : with_declared(std::move(found), *entry);
  // A host's name need not resolve, and a rehearsal's tasks are all here, whatever address their node declares.
  if (found.address.empty() || found.address == found.name || (rehearsal_ && !found.address.starts_with("127.")))
    found.address = "127.0.0.1";
  return found;
}

}  // namespace allot
