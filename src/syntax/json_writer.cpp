#include <algorithm>

#include "model/text.h"
#include "syntax/encoding.h"
#include "syntax/json.h"

namespace allot {
namespace {

/// Whether a bare scalar can stand in JSON as it is. Other ones, such as YAML's `16GiB`, are written as text.
bool is_json_literal(std::string_view text) {
  if (text == "true" || text == "false") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  const auto is_digits = [](std::string_view part) { return !part.empty() && std::ranges::all_of(part, is_digit); };
  const size_t dot = text.find('.');
  const std::string_view whole = text.substr(0, dot);
  return is_digits(whole) && (whole == "0" || whole.front() != '0') &&
         (dot == std::string_view::npos || is_digits(text.substr(dot + 1)));
}

class Writer {
 public:
  explicit Writer(bool indented) : indented_(indented) {}

  std::string write(const Tree& tree) && {
    value(tree, 0);
    return std::move(out_);
  }

 private:
  void value(const Tree& tree, size_t depth) {
    if (tree.is_null()) {
      out_ += "null";
    } else if (!tree.is_scalar()) {
      container(tree, depth);
    } else if (tree.kind() == Tree::Kind::bare && is_json_literal(tree.text())) {
      out_ += tree.text();
    } else {
      string(tree.text());
    }
  }

  void container(const Tree& tree, size_t depth) {
    const std::span<const Tree> children = tree.is_map() ? tree.entries() : tree.items();
    out_ += tree.is_map() ? '{' : '[';
    for (const Tree& child : children) {
      if (&child != children.data()) out_ += ',';
      new_line(depth + 1);
      if (tree.is_map()) {
        string(child.key());
        out_ += indented_ ? ": " : ":";
      }
      value(child, depth + 1);
    }
    if (!children.empty()) new_line(depth);
    out_ += tree.is_map() ? '}' : ']';
  }

  void string(std::string_view text) {
    out_ += '"';
    for (const char c : text) {
      if (c == '"' || c == '\\') {
        out_ += {'\\', c};
      } else if (c == '\n') {
        out_ += "\\n";
      } else if (static_cast<unsigned char>(c) < ' ') {
        out_ += fmt::format("\\u{:04x}", static_cast<int>(c));
      } else {
        out_ += c;
      }
    }
    out_ += '"';
  }

  void new_line(size_t depth) {
    if (indented_) out_.append("\n").append(2 * depth, ' ');
  }

  bool indented_;
  std::string out_;
};

}  // namespace

std::string write_json(const Tree& tree) { return Writer(false).write(tree); }

std::string write_public_json(const Tree& tree, bool indented) { return repair_utf8(Writer(indented).write(tree)); }

}  // namespace allot
