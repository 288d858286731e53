#pragma once

#include "model/text.h"

namespace allot {

/// Prints what the last of the words after "allot" could become: a line for each, with a tab before its meaning.
/// Nothing means that the shell should offer files.
void print_candidates(const Strings& words);

}  // namespace allot
