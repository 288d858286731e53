#pragma once

#include "spec/layer.h"

namespace allot {

/// Sets the job's options, with every `else`, `options` entry and group multiplied out, and whether it is a gang.
void read_options(const Fields& fields, Job& job);

}  // namespace allot
