#pragma once

#include "os/event_loop.h"
#include "os/worker.h"
#include "protocol/messages.h"

namespace allot {

/// Carries this process's standard input to a task, reading only a little ahead of it. A read cannot be
/// interrupted, so unless the input is a file, destroying it may block: the process should exit without.
class InputRelay {
 public:
  InputRelay(EventLoop& loop, std::function<void(const Input&)> send);

  /// Starts, or starts again from what has not been consumed.
  void feed(const Running& attempt);
  void note(const Consumed& consumed);
  /// Puts back what the task did not read, if the input is a file.
  void finish();

 private:
  void read_more();
  void take(const std::string& bytes);

  EventLoop& loop_;
  std::function<void(const Input&)> send_;
  std::optional<Running> target_;
  std::string unconsumed_;
  std::int64_t consumed_ = 0;  // By the target.
  std::int64_t position_;      // In the file, of the first byte that no task has read; negative if it is not a file.
  std::int64_t unread_ = 0;
  bool ended_ = false;
  bool reading_ = false;
  std::optional<Worker> reader_{std::in_place};
};

}  // namespace allot
