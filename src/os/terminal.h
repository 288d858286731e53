#pragma once

#include <termios.h>

#include "model/context.h"
#include "os/fd.h"

namespace allot {

/// This process's standard streams.
Console own_console();
/// That of whichever standard stream is a terminal; 24 by 80 if none says.
WindowSize own_window();
/// False if reading standard input would stop this process, as in the background of a shell.
bool may_read_input();

struct PseudoTerminal {
  Fd master;
  Fd slave;
};

/// One that stands in for the console's terminal, and does only the editing that the real one does not.
PseudoTerminal open_terminal_like(const Console& console);
void set_window(int terminal, WindowSize size);

/// While it lives, keys reach standard input unedited.
class RawMode {
 public:
  RawMode();
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode();

 private:
  termios before_{};
};

}  // namespace allot
