#pragma once

#include "launch/launch.h"
#include "protocol/views.h"
#include "schedule/explain.h"

namespace allot {

/// Where the jobs would start, one after another, on a fleet in this state.
PlanView plan_jobs(const Snapshot& fleet, const std::vector<Job>& jobs, const LaunchSettings& settings);

}  // namespace allot
