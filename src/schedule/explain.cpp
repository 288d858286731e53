#include "schedule/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "match/advice.h"
#include "schedule/offer.h"
#include "schedule/place.h"

namespace allot {
namespace {

constexpr size_t findings_shown = 5;
constexpr size_t names_shown = 3;

/// The nodes that fall short in the same way.
struct Tally {
  Miss miss;
  Strings names;
  size_t count = 0;
  std::set<std::string> cut_nodes;  ///< Each is named once, however many pieces it has.
  Strings first_holders;
  std::set<std::string> holders;

  void add(const Node& node, const Offer& offer, const std::vector<Occupant>& occupants) {
    if ((!node.is_piece || cut_nodes.insert(node.name).second) && count++ < names_shown) names.push_back(node.name);
    for (const auto& [label, claim] : occupants) {
      if (offer.is_hindered_by(claim) && holders.insert(label).second && holders.size() <= names_shown)
        first_holders.push_back(label);
    }
  }

  [[nodiscard]] Finding finding() const {
    return {abridge(names, count), count, miss.kind < Miss::Kind::busy, miss.offered,
            abridge(first_holders, holders.size())};
  }
};

/// Every node's answer to one group, the nearest first.
std::vector<Tally> survey(const Snapshot& snapshot, const Ledger& ledger, const Group& group, Time until) {
  const Fleet& fleet = ledger.fleet();
  const bool by_node = looks_at_names(group, {});
  std::map<std::tuple<size_t, Access, bool, Free>, Offer> offers;
  std::map<std::string, Tally> tallies;
  for (const NodeId id : fleet.ids()) {
    if (!is_in_scope(fleet.node(id), group.asker)) continue;
    const auto [entry, is_new] = offers.try_emplace(
        {by_node ? id : fleet.class_of(id), ledger.access(id), ledger.lasts(id, until), ledger.free(id)});
    Offer& offer = entry->second;
    if (is_new) offer = offer_of(ledger, id, group, until);
    if (is_new && fleet.node(id).is_piece && offer.miss.offered.starts_with("has "))
      offer.miss.offered.insert(0, fleet.node(id).owner.empty() ? "its unowned part " : "a cell there ");
    Tally& tally = tallies.try_emplace(offer.miss.offered, Tally{offer.miss}).first->second;
    tally.add(fleet.node(id), offer,
              offer.miss.kind == Miss::Kind::busy ? snapshot.occupants(id) : std::vector<Occupant>{});
  }
  std::vector<Tally> sorted;
  for (auto& [text, tally] : tallies) sorted.push_back(std::move(tally));
  std::ranges::stable_sort(sorted, std::greater{},
                           [](const Tally& tally) { return std::pair(tally.miss.kind, tally.miss.amount); });
  return sorted;
}

void add_help(OptionReport& report, const Fleet& fleet, const Group& group, const Miss& nearest) {
  if (nearest.kind >= Miss::Kind::busy) return;
  std::vector<const Node*> nodes;
  for (const NodeId id : fleet.ids()) {
    if (is_in_scope(fleet.node(id), group.asker)) nodes.push_back(&fleet.node(id));
  }
  Strings help = advise(nodes, group);
  if (!nearest.help.empty()) help.push_back(nearest.help);
  for (std::string& line : help) {
    if (std::ranges::find(report.help, line) == report.help.end()) report.help.push_back(std::move(line));
  }
}

void add_findings(OptionReport& report, const Snapshot& snapshot, const Option& option, Time until) {
  // What can never fit is measured against the idle fleet: who happens to be running is beside the point.
  const Ledger& ledger = report.verdict == Verdict::never ? snapshot.idle : snapshot.ledger;
  for (const Group& group : option.groups) {
    const std::vector<Tally> tallies = survey(snapshot, ledger, group, until);
    for (size_t i = 0; i < tallies.size(); ++i) {
      if (i >= findings_shown) {
        report.other_nodes += tallies[i].count;
        continue;
      }
      Finding& finding = report.findings.emplace_back(tallies[i].finding());
      if (!group.name.empty()) finding.offered += " (for " + group.name + ")";
    }
    if (!tallies.empty()) add_help(report, ledger.fleet(), group, tallies.front().miss);
  }
  if (report.verdict == Verdict::never && report.help.empty() && option.ranks() > 1) {
    report.help.emplace_back(
        "ranks start together, on one site and, unless the need says 'mixed', on one device model");
  }
}

std::string describe_scope(const Asker& asker, bool has_tenants) {
  if (asker.scope == Scope::cells) return ", in the cells of " + asker.tenant;
  return asker.scope == Scope::borrowed ? ", borrowed" : has_tenants ? ", unowned" : "";
}

OptionReport report_option(const Snapshot& snapshot, const Shape& shape, Duration counts_in, Time until) {
  OptionReport report{.wanted = describe(shape.option())};
  const auto conclude = [&](Verdict verdict, std::string summary) {
    report.verdict = verdict;
    report.summary = std::move(summary);
  };
  const auto placement = place(snapshot.ledger, shape, until);
  const std::string now = placement ? "fits on " + name_nodes(snapshot.ledger.fleet(), *placement) : "no room now";
  if (!shape.possible()) {
    conclude(Verdict::never,
             snapshot.idle.fleet().ids().empty() ? "no node is known" : "nothing known could ever fit it");
  } else if (counts_in > Duration::zero()) {
    conclude(Verdict::patient, fmt::format("{}, and counts only in {}, when the patience for earlier options is over",
                                           now, format_duration(counts_in)));
  } else {
    conclude(placement ? Verdict::fits : Verdict::busy, now);
  }
  if (!placement) add_findings(report, snapshot, shape.option(), until);
  return report;
}

}  // namespace

std::vector<OptionReport> report_options(const Snapshot& fleet, const Job& job, const JobShapes& shapes,
                                         Duration waited, size_t count) {
  const std::vector<Time> times = counting_times(job, shapes, Time{});
  std::vector<OptionReport> reports;
  const bool has_tenants = std::ranges::any_of(
      fleet.idle.fleet().classes(), [](const NodeClass& each) { return each.node.is_piece && !each.members.empty(); });
  for (size_t option = 0; option < std::min(count, shapes.size()); ++option) {
    const Asker& asker = job.options[option].groups.front().asker;
    if (option % job.scopes > 0 && (!has_tenants || !shapes[option]->possible())) continue;
    OptionReport& report = reports.emplace_back(report_option(fleet, *shapes[option], times[option] - (Time{} + waited),
                                                              end_of(job.options[option].time, fleet.now)));
    report.option = job.number_of(option);
    report.wanted += describe_scope(asker, has_tenants);
    if (has_tenants && job.borrow == Borrow::never && report.verdict != Verdict::fits && option % job.scopes == 0)
      report.help.emplace_back("with 'borrow: allowed' it could also use what other tenants leave idle");
  }
  return reports;
}

std::string name_nodes(const Fleet& fleet, const Placement& seats) {
  std::set<NodeId> nodes;
  Strings names;
  for (const Seat& seat : seats) {
    if (nodes.insert(seat.node).second && names.size() < names_shown) names.push_back(fleet.node(seat.node).name);
  }
  return abridge(names, nodes.size());
}

}  // namespace allot
