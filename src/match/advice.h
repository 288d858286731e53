#pragma once

#include <span>

#include "model/job.h"
#include "model/node.h"

namespace allot {

/// What would help a group that nothing in the fleet can serve, as far as only the whole fleet shows it:
/// a misspelt name or attribute, or a size above the largest.
Strings advise(std::span<const Node* const> fleet, const Group& group);

}  // namespace allot
