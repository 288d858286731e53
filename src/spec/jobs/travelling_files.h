#pragma once

#include "spec/fields.h"

namespace allot {

/// Reads `inputs`, `snapshot` and `outputs` into a job whose `workdir` is known.
void read_travelling_files(const Fields& fields, Job& job);

}  // namespace allot
