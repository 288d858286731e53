#include "syntax/hcl/cursor.h"

namespace allot::hcl {
namespace {

size_t name_length(std::string_view text) {
  const auto starts = [](char c) { return is_letter(c) || c == '_' || static_cast<unsigned char>(c) > '~'; };
  if (text.empty() || !starts(text.front())) return 0;
  return std::ranges::find_if_not(text, [&](char c) { return starts(c) || is_digit(c) || c == '-'; }) - text.begin();
}

}  // namespace

std::string_view Cursor::advance(size_t count) {
  const std::string_view passed = rest_.substr(0, count);
  if (where_.line > 0) where_.line += static_cast<int>(std::ranges::count(passed, '\n'));
  rest_.remove_prefix(passed.size());
  return passed;
}

std::string_view Cursor::skip(bool lines) {
  while (!rest_.empty()) {
    if (rest_.starts_with('#') || rest_.starts_with("//")) {
      advance(rest_.find('\n'));
    } else if (rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) reject_at(where_, "a comment is never closed");
      advance(end + 2);
    } else if (is_space(rest_.front()) && (rest_.front() != '\n' || lines || in_brackets_)) {
      advance(1);
    } else {
      break;
    }
  }
  return rest_;
}

bool Cursor::take(std::string_view symbol) { return skip().starts_with(symbol) && !advance(symbol.size()).empty(); }

bool Cursor::take_word(std::string_view word) { return name_length(skip()) == word.size() && take(word); }

void Cursor::expect(std::string_view symbol) {
  if (!take(symbol)) reject_next(fmt::format("'{}'", symbol));
}

std::string Cursor::take_name() { return std::string(advance(name_length(skip()))); }

std::string Cursor::expect_name(std::string_view what) {
  std::string name = take_name();
  if (name.empty()) reject_next(what);
  return name;
}

void Cursor::reject_next(std::string_view expected) {
  const std::string_view next = skip().substr(0, rest_.find('\n'));
  const bool is_placeholder = next.starts_with("${") || next.starts_with("{{") || next.starts_with("[[");
  reject_at(where_, "not valid HCL: expected {}, but found {}{}", expected,
            next.empty() ? (rest_.empty() ? "the end of the file" : "the end of the line") : quote(next),
            is_placeholder           ? "; this looks like a template that has not been filled in"
            : next.starts_with('\'') ? "; text goes in double quotes"
                                     : "");
}

void Cursor::deepen() {
  constexpr int deepest = 200;
  if (++depth_ > deepest) reject_at(where_, "this is nested or chained more than {} levels deep", deepest);
}

Cursor Cursor::over(std::string_view text) const {
  Cursor other = *this;
  other.rest_ = text;
  return other;
}

Expression literal(Tree value, const Location& where) { return {.where = where, .literal = std::move(value)}; }

}  // namespace allot::hcl
