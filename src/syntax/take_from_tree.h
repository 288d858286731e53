#pragma once

#include "syntax/codec.h"

namespace allot {

/// As `from_tree`, for a request whose own trees may be large: those in its structs and lists are moved, not copied.
template <class T>
T take_from_tree(Tree tree) {  // NOLINT(performance-unnecessary-value-param): other instances move from it.
  if constexpr (std::is_same_v<T, Tree>) {
    return tree;
  } else if constexpr (codec::is_a<T, std::vector>) {
    if (!tree.is_list()) return from_tree<T>(tree);
    T list;
    for (Tree& item : tree.children()) list.push_back(take_from_tree<typename T::value_type>(std::move(item)));
    return list;
  } else if constexpr (boost::describe::has_describe_members<T>::value) {
    if (!tree.is_map()) return from_tree<T>(tree);
    T value{};
    for (Tree& entry : tree.children()) {
      boost::mp11::mp_for_each<codec::Members<T>>([&](auto member) {
        auto& field = value.*member.pointer;
        if (entry.key() != member.name || entry.is_null()) return;
        field = take_from_tree<std::remove_cvref_t<decltype(field)>>(std::exchange(entry, {}));
      });
    }
    return value;
  } else {
    return from_tree<T>(tree);
  }
}

}  // namespace allot
