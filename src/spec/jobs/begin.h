#pragma once

#include <string>

#include "model/job.h"

namespace allot {

/// Reads the key `begin`: a duration such as "2h" or "+2h", "now", or a time with its zone, as in
/// "2027-01-05T09:00+01:00". Rejects anything else with an InputError.
Begin parse_begin(const std::string& text);

}  // namespace allot
