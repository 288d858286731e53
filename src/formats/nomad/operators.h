#pragma once

#include "model/request.h"

namespace allot::nomad {

/// Tests that all hold just where Nomad's operator does. Rejects one that never could with an InputError.
std::vector<Test> compare(const std::string& attribute, const std::string& op, const std::string& value);

}  // namespace allot::nomad
