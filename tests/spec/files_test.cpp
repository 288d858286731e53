#include "helpers.h"
#include "spec/fleets/fleet_file.h"
#include "spec/jobs/request_parser.h"

namespace allot {
namespace {

std::string reread(std::string_view request) {
  return join(parse_request(request), " else ", [](const Needs& needs) { return describe(needs); });
}

Strings options_of(std::string_view yaml) {
  Strings options;
  for (const Option& option : job_of(yaml).options) options.push_back(describe(option));
  return options;
}

TEST(Request, IsReadLooselyAndWrittenOneWay) {
  EXPECT_EQ(reread("GPU,Memory>=80 gb ELSE None"), reread("1 gpu, memory >= 80 gb else none"));
  EXPECT_EQ(reread("2 nvidia.com/gpu"), "2 nvidia/gpu");
  for (const auto* request :
       {"0.25 gpu", "10GiB of amd/gpu, split", "2 gpu, linked and 1 a.b.com/c", "1 any, ecc exists, arch in [a, b]",
        "1 gpu, model == 'this, else that'", "1 gpu, model ~ '^A1[0]{2}$', mixed"}) {
    EXPECT_EQ(parse_request(reread(request)), parse_request(request)) << request;
  }
}

TEST(Request, RefusesNonsense) {
  for (const auto* bad : {"", "0 gpu", "1.5 gpu", "-1 gpu", "0.0001 gpu", "gpu,", "gpu else", "gpu and none",
                          "gpu, memory >= 24", "gpu, memory", "gpu, model ~ '('", "gpu, model in [a",
                          "gpu, capability >= high", "2 gpu, split", "10 of gpu", "gpu, model == 'open"}) {
    EXPECT_THROW(parse_request(bad), InputError) << bad;
  }
}

TEST(JobFile, OptionsOverrideAndMultiplyOut) {
  EXPECT_THAT(options_of("{cpus: 2, options: [{devices: 2 gpu else gpu}, {cpus: 8, ranks: 2}]}"),
              ElementsAre("2 gpu; 2 cpus", "1 gpu; 2 cpus", "2 ranks, each no device; 8 cpus"));
}

TEST(JobFile, StepsShareOneReservationThatCoversThemAll) {
  EXPECT_THAT(
      options_of("steps: [{devices: 'gpu, capability >= 8', cpus: 4}, {devices: 2 nvidia/gpu, memory: 1GiB, cpus: 2}]"),
      ElementsAre("2 nvidia/gpu, capability >= 8; 4 cpus; 1GiB of memory"));
}

TEST(JobFile, ArraysAreRanges) {
  EXPECT_THAT(job_of("array: 200,0-99").indices, ElementsAre(Range{0, 100}, Range{200, 201}));
  EXPECT_EQ(job_of("array: 0-99:10").task_count(), 10);
}

TEST(JobFile, MistakesGetLineCauseAndFix) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"retrys: 2", "did you mean 'retries'"},
      {"time: 90", "90s"},
      {"memory: 16", "unit"},
      {"array: 9-1", "write 1-9"},
      {"array: 1-5,3", "twice"},
      {"cpus: -1", "cpus"},
      {"ports: [8080]", "a word such as 'http'"},
      {"command: []", "empty"},
      {"restart: sometimes", "'always'"},
      {"require: arch == amd64", "node.arch"},
      {"prefer: [{test: a == b, weight: 101}]", "100"},
      {"env: {A: }", "no value"},
      {"options: [{retries: 1}]", "unknown option key"},
  };
  for (const auto& [line, advice] : cases) {
    EXPECT_THAT(refusal([&line = line] { job_of("name: x\n" + line); }),
                AllOf(HasSubstr("job.yaml:2"), HasSubstr(advice)));
  }
}

TEST(JobFile, FlagsWinEverywhereButAddToVariables) {
  const Job job = read_job(with_flags(document_of("{env: {A: a, B: b}, options: [{cpus: 2}, {cpus: 3}]}"),
                                      document_of("{cpus: 9, env: {B: flag}}")))
                      .job;
  EXPECT_EQ(job.options.back().groups[0].cpus, 9000);
  EXPECT_EQ(job.options.back().groups[0].steps[0].env, (Variables{{"A", "a"}, {"B", "flag"}}));
}

std::vector<Node> nodes_of(std::string_view yaml, FleetUse use = FleetUse::whole) {
  return read_fleet(yaml, Location::in("fleet.yaml"), use).nodes;
}

TEST(FleetFile, CountsNodesAndIndexesDevicesByVendorAndType) {
  const auto nodes = nodes_of(
      "nodes: [{name: n, count: 2, cpus: 1, devices: [{vendor: a, type: gpu, count: 2}, {vendor: b, type: gpu}, "
      "{vendor: a, type: gpu}]}]");
  EXPECT_EQ(nodes.at(1).name, "n-1");
  EXPECT_EQ(
      join(nodes[1].devices, " ", [](const Device& device) { return device.vendor + std::to_string(device.index); }),
      "a0 a1 b0 a2");
}

TEST(FleetFile, RefusesMistakes) {
  for (const auto* bad :
       {"{name: a}", "{name: ../a, cpus: 1}", "{name: a, cpus: 1}, {name: A, cpus: 1}", "{name: a, cpus: 1, memory: 5}",
        "{name: a, cpus: 1, devices: [{vendor: v, type: t, count: 2, islands: [[0, 2]]}]}"}) {
    EXPECT_THAT(refusal([&] { nodes_of(fmt::format("\nnodes: [{}]", bad)); }), HasSubstr("fleet.yaml:2")) << bad;
  }
}

TEST(FleetFile, AddsToWhatWasDiscovered) {
  const Node found{.name = "a",
                   .cpus = 8000,
                   .devices = {{.vendor = "nvidia", .type = "gpu", .model = "Real", .id = "GPU-1", .memory = 5}}};
  const Node node = with_declared(found, nodes_of(R"(nodes: [{name: a, attributes: {rack: r1}, devices: [
      {vendor: nvidia, type: gpu, model: Wrong, runtimes: [12.4]}, {vendor: xilinx, type: fpga}]}])",
                                                  FleetUse::addition)[0]);
  EXPECT_EQ(node.cpus, 8000);
  EXPECT_THAT(node.attributes.at("rack"), ElementsAre("r1"));
  EXPECT_EQ(node.devices.at(0).model, "Real");
  EXPECT_THAT(node.devices[0].attributes.at("runtimes"), ElementsAre("12.4"));
  EXPECT_FALSE(node.devices[0].declared);
  EXPECT_TRUE(node.devices.at(1).declared);
}

}  // namespace
}  // namespace allot
