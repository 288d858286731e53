#pragma once

#include "formats/format.h"

// WMCore's requests, and their GPU parameters alone. docs/wmcore.md has the mapping.
namespace allot::wmcore {

bool is_request(const Tree& document);
void translate_request(const Tree& document, const Surroundings& around, Translation& out);

}  // namespace allot::wmcore
