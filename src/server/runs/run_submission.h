#pragma once

#include "server/jobs/submitter.h"
#include "server/nodes/nodes.h"

namespace allot {

/// Queues the job of an `allot run`. `connect` is as for `Submitter::Run`.
void submit_for_run(ServerState& state, Jobs& jobs, const Nodes& nodes, const Caller& caller, Attach request,
                    const Pace& pace, const std::function<void(const Receipt&)>& connect);

}  // namespace allot
