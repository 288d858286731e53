#pragma once

#include <optional>

#include "devices/survey.h"

namespace allot::amd {

/// What `rocm-smi --json` printed, if that is what this is.
std::optional<Survey> read_rocm_smi(const Tree& json);

}  // namespace allot::amd
