#pragma once

#include "syntax/tree.h"

namespace allot {

/// Cuts a valid document's `each` down to the first line of each form, that is, of each set of keys and variables.
/// Whatever else of the document changes, it is then accepted or refused just as with all lines, and names the same
/// parameters.
void cut_to_sample(Tree& document);

}  // namespace allot
