#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

// The interfaces through which allot's processes talk: byte streams, and links that carry length-prefixed frames over
// them. The simulation substitutes its own.
namespace allot {

/// An ordered, two-way connection. Destroying it sends what is pending and then closes it; that may be done from
/// within its handlers, and none is called afterwards.
class Duplex {
 public:
  struct Handlers {
    std::function<void(std::string_view)> receive;
    std::function<void()> closed;
  };

  virtual ~Duplex() = default;
  /// Starts reading, or replaces the handlers.
  virtual void listen(Handlers handlers) = 0;
  /// Never blocks, and never calls a handler.
  virtual void send(std::string_view bytes) = 0;
  /// How much the peer has yet to take, as far as that is known.
  [[nodiscard]] virtual size_t unsent() const { return 0; }
};

/// Delivers bytes in whatever pieces they arrive.
class Stream : public Duplex {};

/// Delivers frames whole, as they were sent. A peer that announces one beyond `longest_frame` counts as gone.
class Link : public Duplex {
 public:
  /// The frame that is being received, for use after its handler. A large one is not copied.
  virtual std::string keep(std::string_view frame) { return std::string(frame); }
};

constexpr size_t longest_frame = size_t{512} << 20;

std::unique_ptr<Link> link_over(std::unique_ptr<Stream> stream);

/// A frame as it travels, and as it is journaled: its length, then its bytes.
std::string framed(std::string_view frame);
/// Cuts the first frame off `bytes`, if it is complete.
std::optional<std::string_view> take_frame(std::string_view& bytes);

}  // namespace allot
