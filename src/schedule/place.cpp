#include "schedule/place.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "schedule/fit.h"
#include "schedule/gang.h"

namespace allot {
namespace {

/// States come fullest first, so the first few that fit hold the tightest.
constexpr size_t fits_compared = 8;

struct Candidate {
  SeatCost cost;
  Seat seat;
};

/// The first state of a class with as many idle devices as the group takes whole.
Ledger::States::const_iterator first_roomy(const Ledger::States& states, const Group& group) {
  Free least;
  for (const Need& need : group.needs) least.idle_count += need.amount.whole;
  return states.lower_bound(least);
}

/// Whether the user's wishes can make one state of a pool better than another, so that all must be compared.
bool states_differ_in_merit(const Group& group, const Eligibility& eligibility) {
  return std::ranges::any_of(group.needs, &Need::split) ||
         std::ranges::adjacent_find(eligibility.device_scores, std::not_equal_to{}) != eligibility.device_scores.end();
}

void compare_pool(const Ledger& ledger, const Group& group, const Pool& pool, Time until,
                  std::optional<Candidate>& best) {
  const Ledger::States& states = ledger.states(pool.class_id);
  const Guest guest{&group, &pool.eligibility};
  size_t wanted = states_differ_in_merit(group, pool.eligibility) ? states.size() : fits_compared;
  for (auto state = first_roomy(states, group); state != states.end() && wanted > 0; ++state) {
    const auto& [free, nodes] = *state;
    const Bench bench{ledger.fleet().classes()[pool.class_id], free};
    const auto node =
        std::ranges::find_if(nodes, [&](NodeId id) { return pool.admits(id) && ledger.lasts(id, until); });
    auto claims = node == nodes.end() ? std::nullopt : fit(bench, {&guest, 1});
    if (!claims) continue;
    --wanted;
    const SeatCost cost = cost_of(bench, pool.eligibility, claims->front());
    if (!best || std::tie(cost, *node) < std::tie(best->cost, best->seat.node)) {
      best = {cost, {.node = *node, .claim = std::move(claims->front())}};
    }
  }
}

std::optional<Placement> place_one(const Ledger& ledger, const Shape& shape, Time until) {
  std::optional<Candidate> best;
  for (const Pool& pool : shape.pools(0)) compare_pool(ledger, shape.option().groups.front(), pool, until, best);
  if (!best) return std::nullopt;
  return Placement{std::move(best->seat)};
}

/// Cores on the devices' NUMA nodes first; then the tightest NUMA node that holds them all, else the emptiest.
std::vector<size_t> pick_cores(const Node& node, const CoreSet& pinned, const Claim& claim) {
  const auto count = static_cast<size_t>(claim.cpus / one_whole);
  std::set<std::optional<size_t>> near;
  for (const DeviceClaim& device : claim.devices) near.insert(node.devices[device.slot].numa);
  std::vector<size_t> cores;
  std::map<size_t, size_t> free_in;
  for (size_t core = 0; core < node.cores.size(); ++core) {
    if (pinned.has(core)) continue;
    cores.push_back(core);
    ++free_in[node.cores[core].numa];
  }
  std::ranges::stable_sort(cores, {}, [&](size_t core) {
    const size_t numa = node.cores[core].numa;
    const size_t free = free_in[numa];
    return std::tuple(!near.contains(numa), free >= count ? free : 2 * CoreSet::capacity - free, numa);
  });
  cores.resize(std::min(count, cores.size()));
  std::ranges::sort(cores);
  return cores;
}

}  // namespace

std::optional<Placement> place(const Ledger& ledger, const Shape& shape, Time until) {
  return shape.option().ranks() == 1 ? place_one(ledger, shape, until) : place_gang(ledger, shape, until);
}

void book(Ledger& ledger, const Option& option, Placement& placement) {
  for (Seat& seat : placement) {
    if (option.groups[seat.group].pinned()) {
      seat.claim.cores = pick_cores(ledger.fleet().node(seat.node), ledger.pinned(seat.node), seat.claim);
    }
    ledger.take(seat);
  }
}

}  // namespace allot
