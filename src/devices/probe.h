#pragma once

#include <vector>

#include "model/node.h"

namespace allot {

/// What was found, and what could not be looked at.
struct Discovery {
  Node node;
  Strings warnings;
};

/// This machine's CPUs, memory and devices, as far as this process may use them.
Discovery discover();

}  // namespace allot
