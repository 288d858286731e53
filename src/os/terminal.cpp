#include "os/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "os/files.h"

namespace allot {
namespace {

bool same_file(int a, int b) {
  struct stat first{};
  struct stat second{};
  return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace

Console own_console() {
  Console console{.in_is_terminal = isatty(STDIN_FILENO) != 0,
                  .out_is_terminal = isatty(STDOUT_FILENO) != 0,
                  .err_is_terminal = isatty(STDERR_FILENO) != 0,
                  .merged = same_file(STDOUT_FILENO, STDERR_FILENO),
                  .window = own_window()};
  console.raw = console.in_is_terminal && console.out_is_terminal && may_read_input();
  return console;
}

WindowSize own_window() {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    winsize size{};
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return {size.ws_row, size.ws_col};
  }
  return {24, 80};
}

bool may_read_input() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground <= 0 || foreground == getpgrp();
}

PseudoTerminal open_terminal_like(const Console& console) {
  Fd master = open_file("/dev/ptmx", O_RDWR | O_NOCTTY);
  const char* name = unlockpt(master.get()) == 0 ? ptsname(master.get()) : nullptr;
  if (name == nullptr) fail_to("open a terminal");
  Fd slave = open_file(name, O_RDWR | O_NOCTTY);
  termios modes{};
  tcgetattr(slave.get(), &modes);
  modes.c_iflag |= IUTF8;
  if (!console.raw) {
    modes.c_lflag &= ~ECHO;
    modes.c_oflag &= ~OPOST;
  }
  tcsetattr(slave.get(), TCSANOW, &modes);
  set_window(master.get(), console.window);
  return {std::move(master), std::move(slave)};
}

void set_window(int terminal, WindowSize size) {
  const winsize window{static_cast<unsigned short>(size.rows), static_cast<unsigned short>(size.columns)};
  ioctl(terminal, TIOCSWINSZ, &window);
}

RawMode::RawMode() {
  tcgetattr(STDIN_FILENO, &before_);
  termios raw = before_;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

RawMode::~RawMode() { tcsetattr(STDIN_FILENO, TCSADRAIN, &before_); }

}  // namespace allot
