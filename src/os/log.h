#pragma once

#include <fmt/format.h>

// What the server and its helpers have to say. It goes to standard error, which is the server's log file.
namespace allot {

void log_line(std::string_view text);

template <class... Args>
void log(fmt::format_string<Args...> format, Args&&... args) {
  log_line(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace allot
