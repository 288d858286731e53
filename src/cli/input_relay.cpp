#include "cli/input_relay.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/terminal.h"

namespace allot {
namespace {

constexpr size_t most_ahead = mebibyte / 4;

/// Negative if the input is not a file. Some devices can seek, and still block.
std::int64_t position_in_file() {
  struct stat facts{};
  return fstat(STDIN_FILENO, &facts) == 0 && S_ISREG(facts.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
}

/// In the background of a shell, it waits to be in the foreground again.
std::string read_when_allowed() {
  constexpr auto pause = std::chrono::milliseconds(200);
  for (pollfd input{STDIN_FILENO, POLLIN}; poll(&input, 1, -1) < 0 || !may_read_input();)
    std::this_thread::sleep_for(pause);
  return read_some(STDIN_FILENO);
}

}  // namespace

InputRelay::InputRelay(EventLoop& loop, std::function<void(const Input&)> send)
    : loop_(loop), send_(std::move(send)), position_(position_in_file()) {}

void InputRelay::finish() {
  if (!target_ || position_ < 0) return;
  reader_.reset();
  lseek(STDIN_FILENO, position_ - unread_, SEEK_SET);
}

void InputRelay::feed(const Running& attempt) {
  if (!target_ || target_->attempt != attempt.attempt) consumed_ = unread_ = 0;
  target_ = attempt;
  if (ended_ || !unconsumed_.empty()) send_({attempt.reservation, attempt.attempt, consumed_, ended_, unconsumed_});
  read_more();
}

void InputRelay::note(const Consumed& consumed) {
  if (!target_ || target_->attempt != consumed.attempt) return;
  const std::int64_t more = std::clamp<std::int64_t>(consumed.offset - consumed_, 0, std::ssize(unconsumed_));
  unconsumed_.erase(0, more);
  consumed_ += more;
  if (position_ >= 0) position_ += more;
  unread_ = consumed.unread;
  read_more();
}

void InputRelay::read_more() {
  if (ended_ || !reader_ || unconsumed_.size() >= most_ahead || std::exchange(reading_, true)) return;
  reader_->add([this] { loop_.post([this, bytes = read_when_allowed()] { take(bytes); }); });
}

void InputRelay::take(const std::string& bytes) {
  reading_ = false;
  ended_ = bytes.empty();
  if (target_) send_({target_->reservation, target_->attempt, consumed_ + std::ssize(unconsumed_), ended_, bytes});
  unconsumed_ += bytes;
  read_more();
}

}  // namespace allot
