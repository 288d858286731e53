#pragma once

#include <functional>

namespace allot {

/// How a request shares the event loop with everything else. By default it runs there as a whole.
struct Pace {
  /// A request of up to so many bytes takes less than the way to a thread and back.
  static constexpr size_t longest_on_loop = size_t{32} << 10;
  /// Reading a text of more than this leaves much memory to give back. That is best done before any of what was read
  /// goes to the loop, which could not free it meanwhile.
  static constexpr size_t large_text = size_t{4} << 20;
  static constexpr size_t bytes_stored_at_once = size_t{256} << 10;

  /// Runs a piece that may use the server's state. Cycles may come between pieces.
  std::function<void(const std::function<void()>&)> on_loop = [](const auto& piece) { piece(); };
  size_t jobs_at_once = 200;
};

/// Has `work` done on a thread beside the event loop, for a request of `size` bytes.
using WorkAside = std::function<void(size_t size, std::function<void(const Pace&)> work)>;

}  // namespace allot
