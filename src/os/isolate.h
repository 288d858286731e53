#pragma once

#include <functional>
#include <string>

#include "model/time.h"

namespace allot {

/// Runs `work` in a child process, where a hang or a crash costs only this call, and returns what it returns.
/// Throws a Failure with the cause if it throws, crashes or takes too long. The caller must have no other threads.
std::string run_isolated(const std::function<std::string()>& work, Duration patience);

}  // namespace allot
