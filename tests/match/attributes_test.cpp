#include "match/attributes.h"

#include "inputs.h"
#include "spec/jobs/request_parser.h"

namespace allot::tables {
namespace {

Node described_node() {
  return fleet_of(R"({name: box, cpus: 8, memory: 64GiB, attributes: {rack: r10, features: 'ib,nvme', zones: [a, b]},
    devices: [{vendor: nvidia, type: gpu, model: NVIDIA A100-SXM4-40GB, memory: 40GiB, capability: 8.0, cuda: 12.10,
               attributes: {driver_version: 550.54.15}},
              {vendor: acme, type: fpga, runtimes: [11.8, 12.2]}]})")
      .at(0);
}

TEST(Attributes, EachKindOfValueIsComparedInItsOwnWay) {
  struct Case {
    const char* rule;
    const char* passing;
    const char* failing;
  };
  const Node node = described_node();
  for (const auto& [rule, passing, failing] : std::vector<Case>{
           {"a model is matched by whole words", "model == a100", "model == A10"},
           {"a sku falls back on the model", "sku == A100", "sku == H100"},
           {"a pattern ignores case", "model ~ 'sxm[0-9]'", "model ~ '^A100'"},
           {"GB is less than GiB", "memory > 42GB", "memory > 43GB"},
           {"a bound includes its end", "memory >= 40GiB", "memory < 40GiB"},
           {"versions go by parts", "cuda > 12.9", "cuda <= 12.9"},
           {"trailing zeros do not count", "capability == 8", "capability == 8.1"},
           {"the driver has Nomad's name too", "driver >= 550.54", "driver >= 550.100"},
           {"a driver runs older runtimes", "runtimes has [11.8, 12.10]", "runtimes has [11.8, 13.0]"},
           {"'in' wants one of a list", "vendor in [amd, nvidia]", "vendor in [amd, intel]"},
           {"'has' wants all of a list", "node.zones has [a, b]", "node.zones has [a, c]"},
           {"commas make a list", "node.features has [nvme]", "node.features == nvme"},
           {"'!=' holds if no value is equal", "node.zones != c", "node.zones != b"},
           {"what is missing only differs", "colour != red", "colour == red"},
           {"presence", "node.rack exists", "node.row exists"},
           {"absence", "node.row missing", "node.rack missing"},
           {"a node's own sizes", "node.cpus >= 8, node.memory >= 64GiB", "node.cpus > 8"},
           {"the kernel is Linux by default", "node.kernel.name == linux", "node.kernel.name == darwin"},
       }) {
    const auto holds = [&](const allot::Test& test) { return passes({node, &node.devices.at(0)}, test); };
    EXPECT_TRUE(std::ranges::all_of(parse_tests(passing), holds)) << rule;
    EXPECT_FALSE(std::ranges::all_of(parse_tests(failing), holds)) << rule;
  }
}

TEST(Attributes, ListedRuntimesAreTheOnlyOnes) {
  const Node node = described_node();
  EXPECT_TRUE(passes({node, &node.devices.at(1)}, {"runtimes", Operator::equal, {"12.2"}}));
  EXPECT_FALSE(passes({node, &node.devices.at(1)}, {"runtimes", Operator::equal, {"12.0"}}));
}

TEST(Attributes, ATestCanCompareBytesOrForgiveWhatIsMissing) {
  const Node node = described_node();
  const Subject gpu{node, &node.devices.at(0)};
  EXPECT_TRUE(passes(gpu, {.attribute = "cuda", .op = Operator::less, .values = {"12.9"}, .as_text = true}));
  EXPECT_FALSE(passes(gpu, {.attribute = "model", .values = {"A100"}, .as_text = true}));
  EXPECT_TRUE(passes(gpu, {.attribute = "node.row", .values = {"1"}, .or_missing = true}));
  EXPECT_FALSE(passes(gpu, {.attribute = "node.rack", .values = {"r1"}, .or_missing = true}));
}

TEST(Attributes, OnlyThoseWithAValueAreListed) {
  const Node node = box_with("{vendor: acme, type: fpga, arch: v2}");
  EXPECT_EQ(join(attributes_of({node}), " "), "node.name node.cpus node.memory");
  EXPECT_EQ(join(attributes_of({node, &node.devices.at(0)}), " "),
            "node.name node.cpus node.memory vendor type id index arch");
}

}  // namespace
}  // namespace allot::tables
