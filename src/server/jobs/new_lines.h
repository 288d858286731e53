#pragma once

#include "server/state/pace.h"
#include "server/state/server_state.h"

namespace allot {

/// Runs `change` on the loop. If `changes` have an `each`, its lines are first stored beside the job's own, in pieces,
/// and take their place in the commit of the change, unless that throws. `change` is then told their number, and finds
/// only a sample of them in `changes`.
void change_with_lines(ServerState& state, const Pace& pace, JobId id, Tree& changes,
                       const std::function<void(std::optional<TaskIndex> lines)>& change);

}  // namespace allot
