#pragma once

#include <string>

#include "os/files.h"

// The agent and the supervisor as processes, on the real machine.
namespace allot {

/// Serves the link on `handed_fd` as the node `name`, until it closes. A `declared` node is not looked at.
void run_agent(const Path& directory, const std::string& name, bool declared);

/// Takes agents' connections from the socket on `handed_fd`.
void run_supervisor(const Path& directory, const std::string& name, bool ends_with_agent);

}  // namespace allot
