#pragma once

#include <optional>

#include "schedule/shape.h"

namespace allot {

/// Seats for all ranks of all groups, on one site, or nothing. A group's ranks on one node are consecutive.
std::optional<Placement> place_gang(const Ledger& ledger, const Shape& shape, Time until);

}  // namespace allot
