#pragma once

#include "export/export.h"

// What an engine cannot work out for itself, and the fleet can tell.
namespace allot {

/// The need with a vendor and a type, for an engine that must have both. Its own, else the default device's, else
/// the fleet's, else the first known vendor's. Nothing, and a loss, if no one has such a type.
std::optional<Need> with_vendor(Export& out, const Need& need);

/// The result of a test on `vendor` or `type`, for a need that has both.
std::optional<bool> settled_by_name(const Need& need, const Test& test);

/// The values that pass the test, of those that the attribute is known to have: in the fleet, in the test itself,
/// and for a model among well-known products. `need` is null for a test on a node.
Strings known_values(Export& out, const Need* need, const Test& test);
/// All that the attribute has in the fleet.
Strings fleet_values(const Export& out, const Need* need, const std::string& attribute);

/// For an engine that tests a node, and then gives any of its devices. Throws Unsayable.
void require_alike_devices(const Export& out, const Need& need, const Test& test);

/// The last resort for a test that cannot be said because of `why`. Throws Unsayable if there is no fleet, or if
/// devices of one node differ on it.
Strings nodes_that_pass(Export& out, const Need* need, const Test& test, const std::string& why);

}  // namespace allot
