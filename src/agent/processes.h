#pragma once

#include "agent/execution.h"
#include "os/event_loop.h"

namespace allot {

/// Runs attempts as real processes, one at a time, each with `mark` among its variables. The calling process must
/// adopt orphans and have no other children: the attempt is over when it has none left.
Executor process_executor(EventLoop& loop, const Variables& mark);

}  // namespace allot
