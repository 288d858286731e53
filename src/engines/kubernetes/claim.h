#pragma once

#include "export/export.h"

namespace allot::kubernetes {

/// The `spec` of a claim for dynamic resource allocation: the group's needs, or the first available of the options'.
Tree claim_for(Export& out, size_t group);

}  // namespace allot::kubernetes
