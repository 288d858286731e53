#pragma once

#include "protocol/submission.h"

namespace allot {

/// Runs each job as an `allot run` of its own, without input, once those in its `after` have succeeded. The first
/// that fails stops the rest, and its exit code is returned.
int run_several(const Submission& all, bool quiet);

}  // namespace allot
