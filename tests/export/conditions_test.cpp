#include "export/conditions.h"

#include <re2/re2.h>

#include "inputs.h"
#include "match/attributes.h"
#include "spec/jobs/request_parser.h"

namespace allot::tables {
namespace {

allot::Test test_of(std::string_view text) { return parse_tests(text).at(0); }

TEST(Conditions, ABoundOnWholeNumbersKeepsItsMeaning) {
  for (const auto& [text, expected] : Rows{
           {"memory >= 16GiB", ">= 16384"},
           {"memory > 16GiB", "> 16384"},
           {"memory >= 16GB", ">= 15259"},
           {"memory > 16GB", ">= 15259"},
           {"memory < 16GB", "<= 15258"},
           {"memory == 16GB", "never"},
           {"cuda >= 12.4", ">= 12040"},
           {"cuda == 12", "== 12000"},
           {"cuda >= 12.4.1", ">= 12041"},
           {"cuda <= 12.100", "<= 12999"},
       }) {
    const allot::Test test = test_of(text);
    const std::string& value = test.values.at(0);
    const auto bound = whole_bound(
        test.op, test.attribute == "cuda" ? point_of_version(value, {1000, 10}) : point_of(value, mebibyte));
    EXPECT_EQ(bound ? fmt::format("{} {}", spelling_of(bound->op), bound->number) : "never", expected) << text;
  }
  EXPECT_THROW(point_of("many"), Inexpressible);
  EXPECT_THROW(parts_of("1.2-rc1"), Inexpressible);
}

TEST(Conditions, APatternFindsJustWhatTheTestPasses) {
  struct Case {
    const char* test;
    const char* passing;
    const char* failing;
  };
  for (const auto& [text, passing, failing] : std::vector<Case>{
           {"model == a100", "NVIDIA A100-SXM4-40GB", "NVIDIA A1000"},
           {"model == 'RTX 4090'", "GeForce RTX_4090", "RTX 3090 4090"},
           {"model in [T4, L4]", "NVIDIA L4", "NVIDIA L40"},
           {"model ~ '^tesla'", "Tesla T4", "A Tesla"},
           {"driver == 550.54", "550.54.0", "550.540"},
           {"colour == 'a.b'", "A.B", "axb"},
           {"colour in [red]", "blue,red", "blue,reddish"},
       }) {
    const allot::Test test = test_of(text);
    const RE2 pattern(pattern_for(test, test.values));
    for (const auto* value : {passing, failing}) {
      const Device device{.model = value, .attributes = {{test.attribute, {value}}}};
      EXPECT_EQ(RE2::PartialMatch(value, pattern), value == passing) << text << " on " << value;
      EXPECT_EQ(passes({Node{}, &device}, test), value == passing) << text << " on " << value;
    }
  }
  EXPECT_THROW(pattern_for(test_of("colour as text < red"), {"red"}), Inexpressible);
}

TEST(Conditions, RuntimesBecomeABoundOnTheDriver) {
  EXPECT_EQ(describe(on_driver(test_of("runtimes has [12.10, 12.9]"))), "cuda >= 12.10");
  EXPECT_EQ(describe(on_driver(test_of("runtimes in [12.10, 12.9]"))), "cuda >= 12.9");
  EXPECT_THROW(on_driver(test_of("runtimes exists")), Inexpressible);
}

TEST(Conditions, AreJoinedWithOnlyTheBracketsThatAreNeeded) {
  for (const auto& [joined, expected] : Rows{
           {all_of({}), "true"},
           {all_of({"a", "true", "a"}), "a"},
           {all_of({"a", "false"}), "false"},
           {any_of({"a", "true"}), "true"},
           {all_of({"a || b", "c && d", "f(x || y)"}), "(a || b) && c && d && f(x || y)"},
           {all_of({R"(s == "\" ||")", "p ? q : r"}), R"(s == "\" ||" && (p ? q : r))"},
           {negated("!a"), "a"},
           {negated("!a && b"), "!(!a && b)"},
       })
    EXPECT_EQ(joined, expected);
}

TEST(Conditions, WhatIsMissingFailsEveryTestButInequality) {
  for (const auto& [text, condition] : Rows{
           {"x == 1", "set && is(1)"},
           {"x != 1", "!(set && is(1))"},
           {"x in [1, 2]", "set && (is(1) || is(2))"},
           {"x has [1, 2]", "set && is(1) && is(2)"},
           {"x exists", "set"},
           {"x missing", "!set"},
       })
    EXPECT_EQ(whole_condition(test_of(text), "set", [](const std::string& value) { return "is(" + value + ')'; }),
              condition);
}

}  // namespace
}  // namespace allot::tables
