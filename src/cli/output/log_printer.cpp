#include "cli/output/log_printer.h"

#include <unistd.h>

#include "os/fd.h"

namespace allot {
namespace {

/// Output without line ends would else be gathered whole.
constexpr size_t longest_line = mebibyte;

struct LogEntry {
  std::string task;
  int attempt = 0;
  std::string text;
};
BOOST_DESCRIBE_STRUCT(LogEntry, (), (task, attempt, text))

std::string title_of(const LogSource& source) {
  return to_string(source.task) + (source.attempt > 1 ? fmt::format(", attempt {}", source.attempt) : "");
}

}  // namespace

void LogPrinter::print(const LogSource& source, std::string_view bytes, bool is_alone) {
  if (bytes.empty()) return;
  if (style_ == Style::labels) return print_labelled(source, bytes);
  if (style_ == Style::json)
    return void(gathered_.try_emplace(source.id, Gathered{source}).first->second.text += bytes);
  if (std::exchange(last_shown_, source.id) != source.id && (!is_alone || source.attempt > 1))
    std::ignore = write_all(STDERR_FILENO, fmt::format("==> {} <==\n", title_of(source)));
  print_bytes(bytes);
}

/// Only whole lines are printed, so those of different tasks never mix. Of a progress bar, that is its last drawing.
void LogPrinter::print_labelled(const LogSource& source, std::string_view bytes) {
  std::string& line = gathered_.try_emplace(source.id, Gathered{source}).first->second.text;
  const std::string label = fmt::format("[{}] ", title_of(source));
  std::string lines;
  for (const char c : bytes) {
    if (line.ends_with('\r') && c != '\n' && c != '\r') line.clear();
    if (line.size() == longest_line && c != '\n') lines += label + std::exchange(line, {}) + '\n';
    line += c;
    if (c == '\n') lines += label + std::exchange(line, {});
  }
  print_bytes(lines);
}

void LogPrinter::end(const LogSource& source) {
  const auto entry = gathered_.find(source.id);
  if (entry == gathered_.end()) return;
  entry->second.has_ended = true;
  if (style_ == Style::json) return print_entries();
  if (!entry->second.text.empty()) print_labelled(source, "\n");
  gathered_.erase(entry);
}

void LogPrinter::print_entries() {
  while (!gathered_.empty() && gathered_.begin()->second.has_ended) {
    Gathered each = std::move(gathered_.extract(gathered_.begin()).mapped());
    entries_.print(
        std::array{to_tree(LogEntry{to_string(each.source.task), each.source.attempt, std::move(each.text)})});
  }
}

void LogPrinter::finish() {
  while (!gathered_.empty()) end(LogSource(gathered_.begin()->second.source));
  if (style_ == Style::json) entries_.finish();
}

std::string_view last_lines(std::string_view text, size_t count) {
  size_t first = text.size();
  for (; count > 0 && first > 0; --count) first = first < 2 ? 0 : text.rfind('\n', first - 2) + 1;
  return text.substr(first);
}

}  // namespace allot
