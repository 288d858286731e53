#include "agent/stdio.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "os/files.h"
#include "os/terminal.h"

namespace allot {
namespace {

constexpr char end_of_file_key = '\x04';
/// A pipe holds at most a MiB, and more can only come from a process outside the task.
constexpr int most_last_reads = 512;

Fd nowhere() { return open_file("/dev/null", O_RDWR); }

}  // namespace

Stdio::Stdio(EventLoop& loop, const Setup& setup, bool takes_input, const Execution::Handlers& handlers)
    : loop_(loop), handlers_(handlers) {
  const Console console = setup.console.value_or(Console{});
  if (console.in_is_terminal || console.out_is_terminal || console.err_is_terminal) {
    PseudoTerminal terminal = open_terminal_like(console);
    master_ = std::move(terminal.master);
    slave_ = std::move(terminal.slave);
  }
  theirs_[0] = takes_input ? open_input(console.in_is_terminal) : nowhere();
  theirs_[1] = setup.keep_output ? open_output(sources_[0], console.out_is_terminal) : nowhere();
  const bool as_one = !setup.keep_output || console.merged || (console.out_is_terminal && console.err_is_terminal);
  theirs_[2] = as_one ? duplicate(theirs_[1].get()) : open_output(sources_[1], console.err_is_terminal);
}

std::optional<int> Stdio::terminal() const { return slave_ ? std::optional(slave_.get()) : std::nullopt; }

Fd Stdio::open_input(bool as_terminal) {
  input_is_terminal_ = as_terminal;
  Pipe pipe = as_terminal ? Pipe{duplicate(slave_.get()), duplicate(master_.get())} : make_pipe();
  sink_ = loop_.watch(std::move(pipe.writer));
  return std::move(pipe.reader);
}

Fd Stdio::open_output(Source& source, bool as_terminal) {
  Pipe pipe = as_terminal ? Pipe{duplicate(master_.get()), duplicate(slave_.get())} : make_pipe();
  source.watch = loop_.watch(std::move(pipe.reader));
  await_output(source);
  return std::move(pipe.writer);
}

void Stdio::await_output(Source& source) {
  if (!source.watch || !taking_ || std::exchange(source.awaited, true)) return;
  source.watch->when_readable([this, &source] {
    source.awaited = false;
    if (taking_) read_output(source);
    await_output(source);
  });
}

bool Stdio::read_output(Source& source) {
  std::array<char, 65536> buffer;
  const ssize_t count = source.watch ? read(source.watch->fd(), buffer.data(), buffer.size()) : 0;
  if (count > 0) {
    handlers_.output(source.channel, {buffer.data(), static_cast<size_t>(count)});
  } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    source.watch = nullptr;
  }
  return count > 0;
}

void Stdio::take_output(bool take) {
  taking_ = take;
  for (Source& source : sources_) await_output(source);
}

void Stdio::feed(const Input& input) {
  // After a link was lost, input comes again from the last point that the client knew to have arrived.
  const std::int64_t known = written_ + std::ssize(unwritten_) - input.offset;
  if (!sink_ || input_ended_ || known < 0) return;
  const bool was_idle = unwritten_.empty();
  unwritten_ += std::string_view(input.bytes).substr(std::min<size_t>(known, input.bytes.size()));
  input_ended_ = input.last;
  if (input_ended_ && input_is_terminal_) unwritten_ += end_of_file_key;
  if (was_idle) write_input();
}

void Stdio::write_input() {
  const ssize_t count = std::max<ssize_t>(write(sink_->fd(), unwritten_.data(), unwritten_.size()), 0);
  unwritten_.erase(0, count);
  written_ += count;
  handlers_.consumed(written_, 0);
  if (!unwritten_.empty()) return sink_->when_writable([this] { write_input(); });
  if (input_ended_) sink_ = nullptr;
}

void Stdio::resize(WindowSize window) {
  if (master_) set_window(master_.get(), window);
}

void Stdio::shut(Channel channel) { sources_.at(channel == Channel::out ? 0 : 1).watch = nullptr; }

void Stdio::finish() {
  if (int unread = 0; written_ > 0 && ioctl(theirs_[0].get(), FIONREAD, &unread) == 0)
    handlers_.consumed(written_, unread);
  sink_ = nullptr;
  theirs_ = {};
  slave_ = {};
  for (Source& source : sources_) {
    for (int left = most_last_reads; left > 0 && read_output(source);) --left;
  }
}

}  // namespace allot
