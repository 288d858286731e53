#pragma once

#include <string_view>

#include "model/node.h"
#include "model/request.h"

namespace allot {

/// What a test looks at: a node, and for tests on devices one of its devices.
struct Subject {
  const Node& node;
  const Device* device = nullptr;
};

/// Empty if the attribute is missing.
Strings values_of(const Subject& subject, std::string_view attribute);
/// Every attribute that the subject has, as a test would name it.
Strings attributes_of(const Subject& subject);

bool passes(const Subject& subject, const Test& test);

/// Whether nodes that are otherwise alike can differ on this test.
bool tells_twins_apart(const Test& test);

}  // namespace allot
