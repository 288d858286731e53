#include "os/log.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include "model/text.h"
#include "os/fd.h"

namespace allot {

void log_line(std::string_view text) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  const std::string line = fmt::format("{:%F %T} [{}] {}\n", local, getpid(), printable(text));
  std::ignore = write_all(STDERR_FILENO, line);
}

}  // namespace allot
