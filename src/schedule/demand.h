#pragma once

#include "schedule/scheduler.h"

namespace allot {

struct Demand {
  size_t kind = 0;
  size_t nodes = 0;
  size_t option = 0;  ///< The earliest that wants it.
};

/// How many nodes of each kind the waiting work would fill, the most wanted kind first. `kinds` has the nodes that
/// stand for each, and `lifetime` is how long one would take work.
///
/// Every option that counts is seated, since nobody knows which will come first; but each on the smallest kind that
/// will do, and never on a kind that an earlier option of the same job has.
std::vector<Demand> find_demand(const Scheduler& scheduler, const std::vector<std::vector<NodeId>>& kinds,
                                std::optional<Duration> lifetime, std::optional<JobId> only = {});

}  // namespace allot
