#include "net/link.h"

#include "helpers.h"

namespace allot {
namespace {

struct HandFedStream final : Stream {
  Handlers reader;
  void listen(Handlers handlers) override { reader = std::move(handlers); }
  void send(std::string_view /*bytes*/) override {}
};

TEST(Link, APeerThatAnnouncesAHugeFrameIsGoneAtOnceAndOnlyOnce) {
  auto owned = std::make_unique<HandFedStream>();
  const HandFedStream& stream = *owned;
  const auto link = link_over(std::move(owned));
  Strings heard;
  link->listen({[&](std::string_view frame) { heard.emplace_back(frame); }, [&] { heard.emplace_back("closed"); }});

  stream.reader.receive(framed("first") + "\xff\xff\xff\xff");
  EXPECT_EQ(heard, (Strings{"first", "closed"}));
  stream.reader.receive(framed("second"));
  stream.reader.closed();
  EXPECT_EQ(heard, (Strings{"first", "closed"}));
}

TEST(Link, LargeFramesArriveWholeAmongSmallOnesHoweverTheyAreCut) {
  const Strings frames{"a", std::string(3'000'000, 'b'), std::string(1 << 20, 'c'), "", "d"};
  const std::string bytes = join(frames, "", framed);
  for (const size_t piece : {size_t{7}, size_t{65'536}, size_t{2'000'000}, bytes.size()}) {
    auto owned = std::make_unique<HandFedStream>();
    const HandFedStream& stream = *owned;
    const auto link = link_over(std::move(owned));
    Strings heard;
    link->listen({[&](std::string_view frame) { heard.push_back(link->keep(frame)); }, [] {}});
    for (size_t at = 0; at < bytes.size(); at += piece)
      stream.reader.receive(std::string_view(bytes).substr(at, piece));
    EXPECT_TRUE(heard == frames) << piece;
  }
}

}  // namespace
}  // namespace allot
