#include "helpers.h"
#include "model/value.h"

namespace allot {
namespace {

TEST(Size, UnitsAreExactInAnyCase) {
  EXPECT_EQ(parse_size("80GB"), 80'000'000'000);
  EXPECT_EQ(parse_size("80 gb"), 80'000'000'000);
  for (const auto* binary : {"80GiB", "80Gi", "80G", "80g", "81920MiB"})
    EXPECT_EQ(parse_size(binary), Bytes{80} << 30) << binary;
  EXPECT_EQ(parse_size("0.5GiB"), 512 * mebibyte);
}

TEST(Size, RefusesWhatIsNotOne) {
  EXPECT_THAT(refusal([] { parse_size("24"); }), HasSubstr("unit"));
  for (const auto* bad : {"", "GB", "-1GB", "5 parsecs", "1e3GB", "99999999999999999999999GB"})
    EXPECT_THROW(parse_size(bad), InputError) << bad;
}

TEST(Size, PrintsExactly) {
  for (const auto* text : {"80GiB", "90GB", "81559MiB"}) EXPECT_EQ(format_size(parse_size(text)), text);
}

TEST(Duration, HasTwoForms) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("01:30:00"), 90min);
  EXPECT_EQ(parse_duration("2-00:00:05"), 48h + 5s);
  EXPECT_EQ(parse_duration("0s"), 0s);
  for (const auto* bad : {"", "90", "1:30", "-5s", "5 fortnights", "99999999999999999999h"})
    EXPECT_THROW(parse_duration(bad), InputError) << bad;
}

TEST(Value, VersionsAreNotFloats) {
  EXPECT_TRUE(compare_values("cuda", "12.9", "12.10") < 0);
  EXPECT_TRUE(compare_values("capability", "9.0", "10.0") < 0);
  EXPECT_TRUE(compare_values("cuda", "12", "12.0") == 0);
  EXPECT_TRUE(compare_values("firmware_version", "1.9", "1.10") < 0);
  EXPECT_TRUE(compare_values("firmware", "1.9.0", "1.10.0") < 0);
  EXPECT_TRUE(compare_values("ratio", "1.9", "1.10") > 0);
  EXPECT_TRUE(compare_values("cache", "1GiB", "1000MB") > 0);
}

TEST(Value, ModelsMatchByWholeWords) {
  EXPECT_TRUE(model_matches("NVIDIA A100-SXM4-80GB", "a100"));
  EXPECT_TRUE(model_matches("NVIDIA A100-SXM4-80GB", "A100 sxm4"));
  EXPECT_FALSE(model_matches("NVIDIA A100-SXM4-80GB", "A10"));
  EXPECT_FALSE(model_matches("NVIDIA A100-SXM4-80GB", "A100 80GB"));
  EXPECT_FALSE(model_matches("NVIDIA GH200 480GB", "H200"));
}

TEST(Text, NumbersSortBySize) {
  Strings names{"n10", "n9", "m", "n9b", "n"};
  std::ranges::sort(names, in_natural_order);
  EXPECT_THAT(names, ElementsAre("m", "n", "n9", "n9b", "n10"));
}

TEST(Reference, IsAJobOrATask) {
  EXPECT_EQ(to_string(parse_reference("7")), "7");
  EXPECT_EQ(parse_reference("7.30").task, 30);
  for (const auto* bad : {"", "7.", ".3", "-1", "7.3.1", "train", "99999999999999999999"})
    EXPECT_THROW(parse_reference(bad), InputError) << bad;
}

}  // namespace
}  // namespace allot
