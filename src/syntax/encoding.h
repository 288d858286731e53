#pragma once

#include <string>
#include <string_view>

#include "model/error.h"

namespace allot {

/// A text file's content as UTF-8, without a byte order mark. UTF-16 is recognised by its mark.
/// Anything else that is not UTF-8 is rejected.
std::string decode_text(std::string_view bytes, const Location& source);

/// Replaces each byte that is not part of valid UTF-8 with U+FFFD.
std::string repair_utf8(std::string_view bytes);

}  // namespace allot
