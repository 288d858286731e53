#include "schedule/fit.h"

#include <algorithm>

namespace allot {
namespace {

constexpr int most_steps = 20'000;

/// Gives distinct devices to draws. A later draw may move earlier ones to other devices of theirs.
class Matching {
 public:
  struct Holder {
    const Draw* draw = nullptr;
    size_t want = 0;
  };

  explicit Matching(size_t devices) : holders_(devices) {}

  bool add(const Choice& choice, size_t want) {
    for (const Draw& draw : choice) {
      for (size_t i = 0; i < draw.count; ++i) {
        DeviceSet visited;
        if (!seat({&draw, want}, visited)) return false;
      }
    }
    return true;
  }

  [[nodiscard]] const std::vector<Holder>& holders() const { return holders_; }

 private:
  bool seat(Holder holder, DeviceSet& visited) {
    const std::vector<Slot>& slots = holder.draw->slots;
    auto found = std::ranges::find_if(slots, [&](Slot slot) { return holders_[slot].draw == nullptr; });
    if (found == slots.end()) found = std::ranges::find_if(slots, [&](Slot slot) { return vacate(slot, visited); });
    if (found == slots.end()) return false;
    holders_[*found] = holder;
    return true;
  }

  bool vacate(Slot slot, DeviceSet& visited) {
    if (visited.has(slot)) return false;
    visited.set(slot);
    return seat(holders_[slot], visited);
  }

  std::vector<Holder> holders_;
};

std::optional<Matching> search(const std::vector<std::vector<Choice>>& choices, size_t want, const Matching& so_far,
                               int& steps) {
  if (want == choices.size()) return so_far;
  for (const Choice& choice : choices[want]) {
    if (--steps < 0) break;
    Matching longer = so_far;
    if (!longer.add(choice, want)) continue;
    if (auto complete = search(choices, want + 1, longer, steps)) return complete;
  }
  return std::nullopt;
}

/// Finds distinct devices for all needs of `guests`, and appends a claim for each guest.
bool fit_apart(const Bench& bench, std::span<const Guest> guests, size_t company, std::vector<Claim>& claims) {
  std::vector<std::vector<Choice>> choices;
  std::vector<std::pair<size_t, const Need*>> owners;
  for (const auto& [group, eligibility] : guests) {
    for (size_t i = 0; i < group->needs.size(); ++i) {
      const Want want{&group->needs[i], eligibility->devices[i], eligibility->device_scores, company};
      if (choices.emplace_back(choices_for(bench, want)).empty()) return false;
      owners.emplace_back(claims.size(), want.need);
    }
    claims.push_back({.cpus = group->counted_cpus(), .memory = group->memory});
  }
  const std::vector<Device>& devices = bench.layout.node.devices;
  int steps = most_steps;
  const auto matching = search(choices, 0, Matching(devices.size()), steps);
  if (!matching) return false;
  for (Slot slot = 0; slot < devices.size(); ++slot) {
    const auto& [draw, want] = matching->holders()[slot];
    if (draw == nullptr) continue;
    const auto& [claim, need] = owners[want];
    claims[claim].devices.push_back({slot, charge_for(*need, devices[slot])});
  }
  return true;
}

/// One guest after another, which lets their shares meet on one device.
bool fit_in_turn(const Bench& bench, std::span<const Guest> guests, std::vector<Claim>& claims) {
  Free left = bench.free;
  for (size_t i = 0; i < guests.size(); ++i) {
    if (!fit_apart({bench.layout, left}, guests.subspan(i, 1), guests.size() - i, claims)) return false;
    left.take(bench.layout.node, claims.back());
  }
  return true;
}

bool has_cpus_and_memory(Free const& free, std::span<const Guest> guests) {
  Milli cpus = free.cpus;
  Bytes memory = free.memory;
  return std::ranges::all_of(guests, [&](const Guest& guest) {
    cpus -= guest.group->counted_cpus();
    memory -= guest.group->memory;
    return cpus >= 0 && memory >= 0;
  });
}

}  // namespace

std::optional<std::vector<Claim>> fit(const Bench& bench, std::span<const Guest> guests) {
  if (!has_cpus_and_memory(bench.free, guests)) return std::nullopt;
  std::vector<Claim> claims;
  if (guests.size() > 1 && fit_in_turn(bench, guests, claims)) return claims;
  // Taking turns can strand a later guest; searching for all at once cannot.
  const bool all_alike =
      guests.size() > 1 && guests.front().group == guests.back().group && guests.front().group->needs.size() == 1;
  claims.clear();
  if (!all_alike && fit_apart(bench, guests, 1, claims)) return claims;
  return std::nullopt;
}

SeatCost cost_of(const Bench& bench, const Eligibility& eligibility, const Claim& claim) {
  DeviceSet devices;
  for (const DeviceClaim& device : claim.devices) devices.set(device.slot);
  SeatCost cost{cost_of(bench, eligibility.device_scores, devices), bench.free.idle_count, bench.free.cpus};
  cost.devices.dislike -= eligibility.node_score * static_cast<int>(one_whole);
  return cost;
}

}  // namespace allot
