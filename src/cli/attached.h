#pragma once

#include "protocol/submission.h"

namespace allot {

/// Runs the job with this process's standard streams and signals, and exits with its code.
[[noreturn]] void run_attached(Submission submission, bool quiet);

}  // namespace allot
