#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

// Finds processes through /proc.
namespace allot {

/// Makes orphaned descendants children of this process, so that none can slip away.
void adopt_orphans();

/// Living children, their children, and so on.
std::vector<pid_t> own_descendants();
/// The living processes that started with this variable, and their descendants.
std::vector<pid_t> processes_marked(std::string_view name, std::string_view value);

/// Its program's name, or empty if there is no such process to be seen.
std::string name_of_process(pid_t pid);
/// The value that a variable had when the process started, or else when the nearest of its ancestors that had it did.
std::string inherited_value(pid_t pid, std::string_view name);

}  // namespace allot
