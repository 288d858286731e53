#include "formats/section.h"

#include <algorithm>
#include <charconv>

namespace allot {
namespace {

std::string folded(std::string_view key) {
  std::string plain = lower(key);
  std::erase_if(plain, [](char c) { return c == '_' || c == '-'; });
  return plain;
}

}  // namespace

Section::Section(const Tree* map) {
  if (map == nullptr || map->is_null()) return;
  entries_ = map->entries();
  where_ = map->where();
}

std::vector<const Tree*> Section::all(std::string_view key) {
  if (std::ranges::count(asked_, key) == 0) asked_.emplace_back(key);
  std::vector<const Tree*> found;
  for (const Tree& entry : entries_) {
    if (!entry.is_null() && same_key(entry.key(), key)) found.push_back(&entry);
  }
  return found;
}

const Tree* Section::find(std::string_view key) {
  const std::vector<const Tree*> found = all(key);
  if (found.size() > 1) reject_at(found[1]->where(), "{} appears twice; remove one", quote(key));
  return found.empty() ? nullptr : found.front();
}

const Tree& Section::required(std::string_view key) {
  const Tree* value = find(key);
  if (value == nullptr) reject_at(where_, "{} is missing here", quote(key));
  return *value;
}

std::string Section::text(std::string_view key, const std::string& otherwise) {
  const Tree* value = find(key);
  return value == nullptr || value->text().empty() ? otherwise : read_argument(*value);
}

Strings Section::texts(std::string_view key) {
  Strings found;
  if (const Tree* value = find(key)) std::ranges::transform(value->items(), std::back_inserter(found), read_argument);
  return found;
}

std::optional<std::int64_t> Section::integer(std::string_view key, std::int64_t least, std::int64_t most) {
  const Tree* value = find(key);
  return value == nullptr ? std::nullopt : std::optional(read_integer(*value, least, most));
}

bool Section::flag(std::string_view key, bool otherwise) {
  const Tree* value = find(key);
  return value == nullptr ? otherwise : value->boolean();
}

Variables Section::variables(std::string_view key) {
  Variables found;
  for (const Tree* map : all(key)) {
    for (const auto& [name, value] : read_variables(*map)) found[name] = value;
  }
  return found;
}

void Section::ignore(Keys keys) { asked_.insert(asked_.end(), keys.begin(), keys.end()); }

void Section::lose(Keys keys, std::string_view why, Translation& out) {
  for (const std::string_view key : keys) {
    for (const Tree* entry : all(key)) {
      if (!is_blank(*entry)) out.lose(entry->where(), quote(entry->key()), why);
    }
  }
}

void Section::lose_rest(std::string_view why, Translation& out) {
  for (const Tree* entry : rest()) {
    const auto meant = nearest(entry->key(), asked_);
    if (!is_blank(*entry))
      out.lose(entry->where(), quote(entry->key()), meant ? fmt::format("{}; did you mean '{}'?", why, *meant) : why);
  }
}

void Section::reject_rest(std::string_view what) {
  for (const Tree* entry : rest())
    reject_at(entry->where(), "unknown {} key {}; {}", what, quote(entry->key()), suggestion(entry->key(), asked_));
}

std::vector<const Tree*> Section::rest() const {
  std::vector<const Tree*> unasked;
  for (const Tree& entry : entries_) {
    if (std::ranges::none_of(asked_, [&](const std::string& key) { return same_key(key, entry.key()); }))
      unasked.push_back(&entry);
  }
  return unasked;
}

bool same_key(std::string_view a, std::string_view b) { return folded(a) == folded(b); }

bool has_key(const Tree& document, Section::Keys keys) {
  return document.is_map() &&
         std::ranges::find_first_of(document.entries(), keys, same_key, &Tree::key) != document.entries().end();
}

bool is_blank(const Tree& value) {
  if (!value.is_scalar()) return value.children().empty();
  const std::string text = lower(value.text());
  return text.empty() ||
         (value.kind() == Tree::Kind::bare && (text == "false" || text == "none" || text == "0" || text == "0.0"));
}

std::string plain_number(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || *end != 0 || text.find_first_of(".eE") == std::string::npos) return text;
  const std::string fixed = fmt::format("{:.9f}", number);
  const size_t last = fixed.find_last_not_of('0');
  return fixed.substr(0, fixed[last] == '.' ? last : last + 1);
}

std::int64_t read_integer(const Tree& value, std::int64_t least, std::int64_t most) {
  return read_scalar(value, [&](const std::string& text) { return parse_integer(plain_number(text), least, most); });
}

std::string write_request(const std::vector<Needs>& options) {
  const std::string text = join(options, " else ", [](const Needs& needs) { return describe(needs); });
  return text == "none" ? "" : text;
}

Strings write_tests(const std::vector<Test>& tests) {
  Strings texts;
  for (const Test& test : tests) {
    if (std::string text = describe(test); std::ranges::count(texts, text) == 0) texts.push_back(std::move(text));
  }
  return texts;
}

}  // namespace allot
