#pragma once

#include "model/text.h"

namespace allot {

/// Does what the arguments say, and returns the exit code.
int run_command_line(Strings arguments);

}  // namespace allot
