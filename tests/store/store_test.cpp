#include "store/store.h"

#include "helpers.h"

namespace allot {
namespace {

TEST(Store, KeepsOnlyWhatWasCommitted) {
  const Scratch scratch;
  const Path file = scratch.path() / "state";
  {
    Store store(file);
    store.settings.set("kept", Tree::of("bytes\xFF\n"));
    store.commit();
    store.settings.set("dropped", Tree::of("x"));
  }
  Store store(file);
  EXPECT_EQ(store.settings.get("kept").value_or(Tree::of("")).text(), "bytes\xFF\n");
  EXPECT_FALSE(store.settings.get("dropped").has_value());
}

TEST(Store, LeavesOutWhatHasItsDefault) {
  EXPECT_EQ(to_short_json(Progress{}), "{}");
  Progress progress{.eligible_at = Time{}, .started = true, .replicas = 0};
  progress.holdup.change().held.push_back({1, 2});
  EXPECT_THAT(to_short_json(progress),
              testing::StartsWith(R"({"eligible_at":0,"started":true,"replicas":0,"holdup":{)"));
  EXPECT_EQ(to_json(from_tree<Progress>(parse_json(to_short_json(progress)))), to_json(progress));
}

TEST(Store, RefusesANewerFormat) {
  const Scratch scratch;
  Database(scratch.path() / "state").run_script("PRAGMA user_version = 99");
  EXPECT_THAT([&] { const Store store(scratch.path() / "state"); },
              testing::ThrowsMessage<Failure>(HasSubstr("newer allot")));
}

}  // namespace
}  // namespace allot
