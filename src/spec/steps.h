#pragma once

#include "spec/layer.h"

namespace allot {

/// A request whose every option serves two steps that run one after the other: the largest amounts, and all tests.
Request cover_both(const Request& first, const Request& second);

}  // namespace allot
