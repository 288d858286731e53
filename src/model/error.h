#pragma once

#include <fmt/format.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace allot {

/// Where a piece of input came from: a file and line, or a flag (line 0).
struct Location {
  std::shared_ptr<const std::string> source;
  int line = 0;

  static Location in(std::string source, int line = 0);
  [[nodiscard]] Location at_line(int other) const { return {source, other}; }
  /// "job.yaml:3: message", or just the message if the source is unknown.
  [[nodiscard]] std::string prefix(std::string_view message) const;
};

/// The user's input is wrong. The message gives the cause, then the likely fix.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message, const Location& where = {})
      : std::runtime_error(where.prefix(message)), located_(where.source != nullptr) {}
  [[nodiscard]] bool located() const { return located_; }

 private:
  bool located_;
};

/// The input names something that does not exist.
class NotFound : public InputError {
 public:
  using InputError::InputError;
};

/// The input is well formed, but what it asks for cannot be done.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void reject_at(const Location& where, fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...), where);
}

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `read`, and pins on `where` any InputError that does not yet know its place.
template <class Read>
decltype(auto) located(const Location& where, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    if (error.located()) throw;
    throw InputError(error.what(), where);
  }
}

}  // namespace allot
