#pragma once

#include <fmt/format.h>

#include "model/task.h"
#include "model/text.h"
#include "syntax/tree.h"

namespace allot {

/// To standard output, as it is. Throws a Failure if that cannot be written.
void print_bytes(std::string_view bytes);
void print_json(const Tree& tree);
/// A map with one entry.
Tree under(std::string key, Tree value);
/// To standard error, with no control characters but newlines.
void tell_line(std::string_view text);

template <class... Args>
void print(fmt::format_string<Args...> format, Args&&... args) {
  print_bytes(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void tell(fmt::format_string<Args...> format, Args&&... args) {
  tell_line(fmt::format(format, std::forward<Args>(args)...));
}

void warn(const Strings& warnings);

/// Columns, aligned. A column that is empty in every row is left out.
class Table {
 public:
  /// Without headings, it has no first row of its own.
  explicit Table(Strings headings = {});

  void add(Strings row);
  [[nodiscard]] std::string text() const;

 private:
  std::vector<Strings> rows_;
  size_t first_value_row_;
};

Time time_of_day();
/// "5m ago"
std::string format_age(Time then);
/// "3 running, 97 queued"
std::string format_counts(const TaskCounts& counts);
/// As one would type it to a shell.
std::string format_command(const Strings& arguments);
/// Cut to about so many characters.
std::string shortened(const std::string& text, size_t width);

}  // namespace allot
