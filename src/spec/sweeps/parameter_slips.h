#pragma once

#include "model/job.h"

namespace allot {

/// A warning for each way in which a sweep's command seems to name a parameter, but would not get its value.
Strings parameter_slips(const Job& job);

}  // namespace allot
