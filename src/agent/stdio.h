#pragma once

#include <array>

#include "agent/execution.h"
#include "os/event_loop.h"

namespace allot {

/// A task's standard streams: pipes, or a terminal wherever its console has one.
class Stdio {
 public:
  Stdio(EventLoop& loop, const Setup& setup, bool takes_input, const Execution::Handlers& handlers);

  /// The task's 0, 1 and 2.
  [[nodiscard]] std::vector<int> fds() const { return {theirs_[0].get(), theirs_[1].get(), theirs_[2].get()}; }
  [[nodiscard]] std::optional<int> terminal() const;

  void feed(const Input& input);
  void resize(WindowSize window);
  void shut(Channel channel);
  void take_output(bool take);
  /// Passes on what the task left behind.
  void finish();

 private:
  struct Source {
    Channel channel = Channel::out;
    std::unique_ptr<Watch> watch;
    bool awaited = false;
  };

  Fd open_input(bool as_terminal);
  Fd open_output(Source& source, bool as_terminal);
  void await_output(Source& source);
  bool read_output(Source& source);
  void write_input();

  EventLoop& loop_;
  const Execution::Handlers& handlers_;
  Fd master_;
  Fd slave_;
  std::array<Fd, 3> theirs_;
  std::array<Source, 2> sources_{{{Channel::out}, {Channel::err}}};
  bool taking_ = true;

  std::unique_ptr<Watch> sink_;
  bool input_is_terminal_ = false;
  bool input_ended_ = false;
  std::string unwritten_;
  std::int64_t written_ = 0;
};

}  // namespace allot
