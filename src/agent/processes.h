#pragma once

#include "agent/execution.h"
#include "os/event_loop.h"

namespace allot {

/// Runs attempts as real processes, one at a time, for the supervisor of this name. The calling process must adopt
/// orphans and have no other children: the attempt is over when it has none left.
Executor process_executor(EventLoop& loop, const std::string& supervisor);

}  // namespace allot
