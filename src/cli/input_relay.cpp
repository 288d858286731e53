#include "cli/input_relay.h"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "os/terminal.h"

namespace allot {
namespace {

constexpr size_t most_ahead = mebibyte / 4;

/// False if `interruption` ends first. In the background of a shell, it waits to be in the foreground again.
bool await_input(const Fd& interruption) {
  constexpr int look_again_ms = 200;
  while (true) {
    const bool allowed = may_read_input();
    std::array<pollfd, 2> waited{{{interruption.get(), POLLIN}, {STDIN_FILENO, POLLIN}}};
    poll(waited.data(), allowed ? 2 : 1, allowed ? -1 : look_again_ms);
    if (waited[0].revents != 0) return false;
    if (waited[1].revents != 0 && may_read_input()) return true;
  }
}

}  // namespace

InputRelay::InputRelay(EventLoop& loop, std::function<void(const Input&)> send)
    : loop_(loop), send_(std::move(send)), position_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {}

InputRelay::~InputRelay() {
  interruption_.writer = {};
  reader_.reset();
  if (target_ && position_ >= 0) lseek(STDIN_FILENO, position_ - unread_, SEEK_SET);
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
  reader_->add([this] {
    if (await_input(interruption_.reader)) loop_.post([this, bytes = read_some(STDIN_FILENO)] { take(bytes); });
  });
}

void InputRelay::take(const std::string& bytes) {
  reading_ = false;
  ended_ = bytes.empty();
  if (target_) send_({target_->reservation, target_->attempt, consumed_ + std::ssize(unconsumed_), ended_, bytes});
  unconsumed_ += bytes;
  read_more();
}

}  // namespace allot
