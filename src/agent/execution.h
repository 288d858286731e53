#pragma once

#include <functional>
#include <memory>

#include "protocol/messages.h"

namespace allot {

/// One attempt, from its first process to its last. No call on it runs a handler, except `feed`.
class Execution {
 public:
  struct Handlers {
    std::function<void(Channel, std::string)> output;
    std::function<void(std::int64_t offset, std::int64_t unread)> consumed;
    /// Comes after all output, once every process is gone. It may destroy the execution.
    std::function<void(Outcome)> ended;
  };

  virtual ~Execution() = default;
  /// Asks every process to end, and after the grace makes them.
  virtual void stop(Ending why, const std::string& detail) = 0;
  virtual void signal(int number) = 0;
  virtual void feed(const Input& input) = 0;
  virtual void resize(WindowSize window) = 0;
  virtual void shut(Channel channel) = 0;
  /// While its output is not taken, a task that writes more has to wait.
  virtual void take_output(bool take) = 0;
};

/// `setup` outlives the execution.
using Executor =
    std::function<std::unique_ptr<Execution>(const Setup& setup, Order order, Execution::Handlers handlers)>;

}  // namespace allot
