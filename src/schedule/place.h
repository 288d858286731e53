#pragma once

#include <optional>

#include "schedule/shape.h"

namespace allot {

/// The best place for the shape's ranks among the ledger's open nodes, or nothing. Books nothing.
std::optional<Placement> place(const Ledger& ledger, const Shape& shape);

/// Pins the seats that ask for whole CPUs near their devices, and books them all.
void book(Ledger& ledger, const Option& option, Placement& placement);

}  // namespace allot
