#pragma once

#include "cli/client/client.h"

namespace allot {

/// Posts the request for each, and prints what has become of them. A wrong id changes nothing, and a
/// job that refuses does not keep the others from changing. Returns the exit code.
int change_each(Client& client, const std::vector<Reference>& references, const std::string& action,
                const Tree& request, const std::function<void(std::vector<JobStatus>&)>& print);

}  // namespace allot
