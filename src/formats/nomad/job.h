#pragma once

#include "formats/section.h"

namespace allot::nomad {

/// What every part of one job's translation shares.
struct Report {
  Translation& out;
  bool strict = true;  ///< Nomad rejects unknown keys in HCL, and passes over them in JSON.

  /// Accounts for the keys of a block that were not asked for.
  void finish(Section& block, std::string_view what) const;
  /// Names each of these blocks that is there, even if empty.
  void lose_blocks(Section& holder, Section::Keys types, std::string_view why) const;
};

std::string label_of(Section& block);

/// Appends one job for each group of a `job` block.
void translate_job(const Tree& block, const Report& report);

}  // namespace allot::nomad
