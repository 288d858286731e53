#pragma once

#include <optional>
#include <span>
#include <vector>

#include "match/eligibility.h"
#include "schedule/choices.h"

namespace allot {

/// One rank that asks for a seat on a node.
struct Guest {
  const Group* group = nullptr;
  const Eligibility* eligibility = nullptr;
};

/// A claim for each guest, if they all fit. One guest is never refused where an assignment exists.
std::optional<std::vector<Claim>> fit(const Bench& bench, std::span<const Guest> guests);

/// How good a seat is. Less is better, field by field: the user's wishes first, then the tightest fit.
struct SeatCost {
  DeviceCost devices;  ///< With the node's preference score folded into `dislike`.
  size_t idle_devices = 0;
  Milli free_cpus = 0;

  auto operator<=>(const SeatCost&) const = default;
};

SeatCost cost_of(const Bench& bench, const Eligibility& eligibility, const Claim& claim);

}  // namespace allot
