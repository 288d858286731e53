#pragma once

#include <vector>

#include "model/text.h"

namespace allot {

/// `count` sets, each of `size` devices that sit together.
struct Cells {
  std::string name;
  std::string model;  ///< Empty for any.
  size_t size = 1;
  size_t count = 1;
  Strings nodes;                ///< Where they may be; empty for anywhere.
  std::vector<size_t> indices;  ///< Which devices there; empty for any.

  bool operator==(const Cells&) const = default;
};

struct Tenant {
  std::string name;
  Strings members;  ///< Accounts and @groups; empty for everyone.
  std::vector<Cells> cells;

  bool operator==(const Tenant&) const = default;
};

}  // namespace allot
