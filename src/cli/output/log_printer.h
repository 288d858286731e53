#pragma once

#include <map>

#include "cli/output/output.h"
#include "protocol/views.h"

namespace allot {

/// Whose output a piece of a log is.
struct LogSource {
  Reference task;
  AttemptId id{};
  int attempt = 1;
};

/// Prints the logs of several attempts as their pieces come: under headings, with a label on each line, or as JSON.
class LogPrinter {
 public:
  enum class Style : std::uint8_t { headings, labels, json };

  explicit LogPrinter(Style style) : style_(style) {}

  /// `is_alone` says that no other task is printed, so that a first attempt needs no heading.
  void print(const LogSource& source, std::string_view bytes, bool is_alone);
  /// Nothing more comes of this attempt.
  void end(const LogSource& source);
  void finish();

 private:
  struct Gathered {
    LogSource source;
    std::string text;
    bool has_ended = false;
  };

  void print_labelled(const LogSource& source, std::string_view bytes);
  /// Those that have ended, up to the first that has not.
  void print_entries();

  Style style_;
  JsonListPrinter entries_{"logs"};
  AttemptId last_shown_{};
  std::map<AttemptId, Gathered> gathered_;  // For labels, only a line that has not ended.
};

/// Its last so many lines.
std::string_view last_lines(std::string_view text, size_t count);

}  // namespace allot
