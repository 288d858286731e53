#include "net/link.h"

#include <endian.h>

#include <cstdint>
#include <cstring>
#include <utility>

namespace allot {
namespace {

using Length = std::uint32_t;

constexpr size_t large_frame = size_t{1} << 20;

std::optional<Length> announced_length(std::string_view bytes) {
  Length length = 0;
  if (bytes.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof length);
  return be32toh(length);
}

class FramedLink final : public Link {
 public:
  explicit FramedLink(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}
  FramedLink(const FramedLink&) = delete;
  FramedLink& operator=(const FramedLink&) = delete;
  ~FramedLink() override { reader_->open = false; }

  void listen(Handlers handlers) override {
    reader_->handlers = std::move(handlers);
    stream_->listen(
        {[reader = reader_](std::string_view bytes) { reader->feed(bytes); }, [reader = reader_] { reader->close(); }});
  }

  void send(std::string_view bytes) override { stream_->send(framed(bytes)); }
  [[nodiscard]] size_t unsent() const override { return stream_->unsent(); }
  std::string keep(std::string_view frame) override {
    return frame.data() == reader_->large.data() ? std::exchange(reader_->large, {}) : std::string(frame);
  }

 private:
  /// Shared with the stream's handler, since a frame's handler may destroy the link.
  struct Reader {
    Handlers handlers;
    std::string buffer;
    std::string large;   // A large frame is gathered apart, so that it is never copied, and its room is not kept.
    size_t missing = 0;  // Of that.
    bool open = true;

    void feed(std::string_view bytes) {
      if (open && missing > 0) feed_large(bytes);
      if (!open) return;
      std::string_view rest = buffer.append(bytes);
      for (std::optional<std::string_view> frame; open && (frame = take_frame(rest));) handlers.receive(*frame);
      buffer.erase(0, buffer.size() - rest.size());
      const size_t awaited = announced_length(buffer).value_or(0);
      if (awaited > longest_frame) return close();
      if (awaited < large_frame) return;
      large.reserve(awaited);
      large.append(std::exchange(buffer, {}), sizeof(Length));
      missing = awaited - large.size();
    }

    void feed_large(std::string_view& bytes) {
      const size_t count = std::min(missing, bytes.size());
      large += bytes.substr(0, count);
      bytes.remove_prefix(count);
      missing -= count;
      if (missing > 0) return;
      handlers.receive(large);
      std::string().swap(large);
    }

    void close() {
      if (std::exchange(open, false)) std::exchange(handlers.closed, {})();
    }
  };

  std::unique_ptr<Stream> stream_;
  std::shared_ptr<Reader> reader_ = std::make_shared<Reader>();
};

}  // namespace

std::unique_ptr<Link> link_over(std::unique_ptr<Stream> stream) {
  return std::make_unique<FramedLink>(std::move(stream));
}

std::string framed(std::string_view frame) {
  const Length length = htobe32(frame.size());
  std::string bytes(sizeof length, '\0');
  std::memcpy(bytes.data(), &length, sizeof length);
  return bytes.append(frame);
}

std::optional<std::string_view> take_frame(std::string_view& bytes) {
  const std::optional<Length> length = announced_length(bytes);
  if (!length || bytes.size() - sizeof(Length) < *length) return std::nullopt;
  const std::string_view frame = bytes.substr(sizeof(Length), *length);
  bytes.remove_prefix(sizeof(Length) + *length);
  return frame;
}

}  // namespace allot
