#pragma once

#include "protocol/submission.h"

namespace allot {

/// Runs the job with this process's standard streams and signals, and returns its exit code.
int run_attached(Submission submission, bool quiet);

}  // namespace allot
