#pragma once

#include "syntax/codec.h"
#include "syntax/json.h"

namespace allot {
namespace codec {

template <class T>
void append(std::string& text, const T& value) {
  const auto begin_item = [&](char opening) { text += text.back() == opening ? "" : ","; };
  if constexpr (std::is_same_v<T, Tree>) {
    append_json(text, value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    append_json_string(text, value);
  } else if constexpr (is_a<T, std::optional> || is_a<T, Boxed>) {
    value ? append(text, *value) : void(text += "null");
  } else if constexpr (is_a<T, std::vector>) {
    text += '[';
    for (const auto& item : value) {
      begin_item('[');
      append(text, item);
    }
    text += ']';
  } else if constexpr (is_a<T, std::map>) {
    text += '{';
    for (const auto& [key, item] : value) {
      begin_item('{');
      append_json_string(text, key);
      append(text += ':', item);
    }
    text += '}';
  } else if constexpr (boost::describe::has_describe_members<T>::value) {
    text += '{';
    boost::mp11::mp_for_each<Members<T>>([&](auto member) {
      begin_item('{');
      append(text.append("\"").append(member.name).append("\":"), value.*member.pointer);
    });
    text += '}';
  } else {
    append_json(text, to_tree(value));
  }
}

}  // namespace codec

/// The same as `write_json(to_tree(value))`, without the time and memory that the tree would take.
template <class T>
std::string to_json(const T& value) {
  std::string text;
  codec::append(text, value);
  return text;
}

/// For a struct that is stored very often. Members that have their defaults are left out, as reading allows.
template <class T>
std::string to_short_json(const T& value) {
  static const T usual{};
  std::string text;
  boost::mp11::mp_for_each<codec::Members<T>>([&](auto member) {
    const auto& field = value.*member.pointer;
    if constexpr (codec::is_a<std::remove_cvref_t<decltype(field)>, Boxed>) {
      if (!field) return;
    } else {
      if (field == usual.*member.pointer) return;
    }
    codec::append(text.append(text.empty() ? "{\"" : ",\"").append(member.name).append("\":"), field);
  });
  return text.empty() ? "{}" : text + '}';
}

}  // namespace allot
