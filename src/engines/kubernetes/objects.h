#pragma once

#include "syntax/draft.h"

// What the objects for pilots and for jobs have in common.
namespace allot::kubernetes {

/// The kubelet fills in $(NAME) and reads $$ as $, in commands and in variables.
std::string escaped(const std::string& text);
/// The value under each of the keys in turn; an empty map if it is empty.
Tree nested(std::initializer_list<const char*> keys, Tree value);
/// Nodes with devices are often tainted with their resource's name.
std::vector<Tree> tolerations_for(const Variables& limits);
Variables own_labels();

}  // namespace allot::kubernetes
