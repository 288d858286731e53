#pragma once

#include <functional>
#include <map>

#include "server/state.h"

namespace allot {

/// Those who wait for a job or a task to end.
class Waiters {
 public:
  explicit Waiters(ServerState& state) : state_(state) {}

  /// Calls `wake` once: when it has ended or the patience is over, which may be at once.
  void add(const Reference& awaited, Duration patience, std::function<void()> wake);
  /// For changes that are on disk.
  void carry_out(const Changes& changes);

 private:
  struct Waiter {
    Reference awaited;
    std::function<void()> wake;
    std::unique_ptr<Alarm> patience;
  };

  [[nodiscard]] bool is_over(const Reference& awaited) const;

  ServerState& state_;
  std::multimap<JobId, Waiter> waiters_;
};

}  // namespace allot
