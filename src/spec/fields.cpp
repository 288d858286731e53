#include "spec/fields.h"

#include <algorithm>

namespace allot {

Fields::Fields(const Tree& map, std::string_view what, const Strings& known_keys) : map_(map), what_(what) {
  for (const Tree& entry : map.entries()) {
    if (std::ranges::count(known_keys, entry.key()) > 0) continue;
    reject_at(entry.where(), "unknown {} key {}; {}", what, quote(entry.key()), suggestion(entry.key(), known_keys));
  }
}

const Tree& Fields::required(std::string_view key) const {
  const Tree* value = find(key);
  if (value == nullptr) reject_at(map_.where(), "this {} needs the key '{}'", what_, key);
  return *value;
}

std::span<const Tree> Fields::items(std::string_view key) const {
  const Tree* value = find(key);
  return value == nullptr ? std::span<const Tree>{} : value->items();
}

std::string Fields::text(std::string_view key) const {
  const Tree* value = find(key);
  return value == nullptr ? "" : read_argument(*value);
}

std::optional<std::int64_t> Fields::integer(std::string_view key, std::int64_t least, std::int64_t most) const {
  return read(key, [&](std::string_view text) { return parse_integer(text, least, most); });
}

Strings Fields::words(std::string_view key) const {
  Strings found;
  for (const Tree& item : items(key)) std::ranges::move(split(item.text(), ","), std::back_inserter(found));
  return found;
}

void Fields::exclude(std::string_view key, std::string_view other, std::string_view why) const {
  if (find(key) != nullptr && find(other) != nullptr)
    reject_at(find(other)->where(), "'{}' cannot go with '{}': {}", other, key, why);
}

std::string read_word(const Tree& tree) {
  constexpr size_t longest = 128;
  return read_scalar(tree, [](const std::string& text) {
    if (!is_word(text) || text.size() > longest || text.front() == '.' || text.front() == '-')
      reject("{} is not a name; use up to {} letters, digits, '.', '-' and '_'", quote(text), size_t{longest});
    return text;
  });
}

std::string read_argument(const Tree& tree) {
  if (tree.text().find('\0') != std::string::npos)
    reject_at(tree.where(), "{} holds a NUL character, which no process can be given", quote(tree.text()));
  return tree.text();
}

Strings read_command(const Tree& tree) {
  Strings arguments;
  for (const Tree& item : tree.items()) arguments.push_back(read_argument(item));
  if (arguments.empty() || trim(arguments.front()).empty()) reject_at(tree.where(), "the command is empty");
  return tree.is_list() ? arguments : Strings{"/bin/sh", "-c", arguments.front(), "sh"};
}

Variables read_variables(const Tree& tree) {
  Variables variables;
  for (const Tree& entry : tree.entries()) {
    if (entry.key().empty() || entry.key().find_first_of(std::string_view("=\0", 2)) != std::string::npos) {
      reject_at(entry.where(), "{} cannot be the name of a variable", quote(entry.key()));
    }
    if (entry.is_null())
      reject_at(entry.where(), "the variable {} has no value; write \"\" for an empty one", quote(entry.key()));
    variables[entry.key()] = read_argument(entry);
  }
  return variables;
}

}  // namespace allot
