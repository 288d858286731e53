#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/job.h"

namespace allot {

enum class Channel : std::uint8_t { out = 1, err = 2 };

struct WindowSize {
  int rows = 0;
  int columns = 0;
};

/// The standard streams of the `allot run` that a job is attached to.
struct Console {
  bool in_is_terminal = false;
  bool out_is_terminal = false;
  bool err_is_terminal = false;
  bool raw = false;     ///< Keys arrive unedited, so the task's terminal does the echoing and the line ends.
  bool merged = false;  ///< Output and errors go to one place, so their order matters.
  WindowSize window;
};

/// What a task takes over from whoever submitted it.
struct Context {
  using Mask = unsigned;

  Variables environment;
  std::string directory;
  Mask umask = 022;
  std::optional<std::int64_t> open_files;
};

}  // namespace allot
