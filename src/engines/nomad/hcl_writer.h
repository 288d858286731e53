#pragma once

#include "syntax/tree.h"

namespace allot::nomad {

/// A job of Nomad's API, as a file that Nomad reads back as the same.
std::string write_hcl(const Tree& job);

}  // namespace allot::nomad
