#pragma once

#include "model/site.h"
#include "syntax/tree.h"

// Reads site files, which say how to reach another scheduler and which kinds of node it has.
namespace allot {

/// The vendor of a kind's device, if the file names none.
constexpr auto unknown_vendor = "unknown";

/// Rejects bad input with an InputError. It does not know which engines there are.
Site read_site(const Tree& document);

}  // namespace allot
