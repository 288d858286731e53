#pragma once

#include "export/export.h"

// Tests as Nomad's constraints, all of which must hold.
namespace allot::nomad {

struct Constraint {
  std::string target;
  std::string op;
  std::string value;

  [[nodiscard]] bool on_device() const { return target.starts_with("${device."); }
  [[nodiscard]] Tree tree() const {
    return to_tree(Variables{{"LTarget", target}, {"Operand", op}, {"RTarget", value}});
  }
};

/// `need` is null for a test on a node. A test on a device may become one on nodes. Throws Unsayable.
std::vector<Constraint> constraints_for(Export& out, const Need* need, const Test& test);

}  // namespace allot::nomad
