#pragma once

#include "spec/jobs/layer.h"

namespace allot {

/// Expands a job's `else` clauses, `options` and `groups` into the flat, ordered list of options that the scheduler
/// tries, and sets whether the job is a gang.
void read_options(const Fields& fields, Job& job);

}  // namespace allot
