#include "os/isolate.h"

#include <unistd.h>

#include "helpers.h"

namespace allot {
namespace {

using testing::ThrowsMessage;

TEST(Isolate, ReturnsTheResultOrTheCause) {
  EXPECT_EQ(run_isolated([] { return std::string(200'000, 'x'); }, 1min).size(), 200'000);
  EXPECT_THAT([] { run_isolated([]() -> std::string { fail("no driver"); }, 1min); },
              ThrowsMessage<Failure>("no driver"));
}

TEST(Isolate, GivesUpOnACallThatHangs) {
  EXPECT_THAT([] { run_isolated([] { return std::to_string(pause()); }, 20ms); },
              ThrowsMessage<Failure>("no answer within 20ms"));
}

}  // namespace
}  // namespace allot
