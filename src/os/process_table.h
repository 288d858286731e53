#pragma once

#include <sys/types.h>

#include <string_view>
#include <vector>

// Finds processes through /proc.
namespace allot {

/// Makes orphaned descendants children of this process, so that none can slip away.
void adopt_orphans();

/// Living children, their children, and so on.
std::vector<pid_t> own_descendants();
/// The living processes that started with `entry` ("NAME=value") in their environment, and their descendants.
std::vector<pid_t> processes_marked(std::string_view entry);

}  // namespace allot
