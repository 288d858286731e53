#pragma once

#include "spec/jobs/layer.h"

namespace allot {

/// Merges the device requests of two steps that run one after the other in one reservation. Each option of the result
/// has the larger amounts and the tests of both.
Request cover_both(const Request& first, const Request& second);

}  // namespace allot
