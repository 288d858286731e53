#pragma once

#include <string_view>

namespace allot {

/// What `web/` was built into; empty if the program was built without it. cmake/embed.cmake writes the definition.
std::string_view embedded_file(std::string_view name);

}  // namespace allot
