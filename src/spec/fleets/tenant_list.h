#pragma once

#include "model/tenant.h"
#include "syntax/tree.h"

// Reads and writes the list of tenants, with their members and reserved cells.
namespace allot {

/// The `tenants` of a fleet file. Rejects bad input with an InputError.
std::vector<Tenant> read_tenants(std::span<const Tree> entries);
Tree write_tenants(const std::vector<Tenant>& tenants);

}  // namespace allot
