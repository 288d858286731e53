#include "launch/launch.h"

#include "inputs.h"
#include "model/sweep.h"

namespace allot::tables {
namespace {

constexpr auto four_nvidia = "{vendor: nvidia, type: gpu, memory: 24GiB, ids: [GPU-a, GPU-b, GPU-c, GPU-d]}";
constexpr auto four_intel = "{vendor: intel, type: gpu, count: 4}";
constexpr auto two_vendors = "{vendor: nvidia, type: gpu, count: 2}, {vendor: amd, type: gpu, count: 2}";

/// What one rank was given.
struct Given {
  std::vector<Slot> slots;
  size_t node = 0;
  Milli share = one_whole;
  size_t group = 0;
};

/// Job 7, placed by hand on the equal nodes n-0 and n-1. Rank R has the ports R00, R01 and so on, plus 5000.
struct Placed {
  Placed(const std::string& devices, std::string_view yaml, std::vector<Given> ranks)
      : nodes(fleet_of("{name: n, count: 2, cpus: 8, attributes: {rack: r1}, devices: [" + devices + "]}")),
        job(job_of(yaml)),
        given(std::move(ranks)) {
    for (Node& node : nodes) node.address = node.name + ".example";
    for (size_t rank = 0; rank < given.size(); ++rank) {
      Claim& claim = claims.emplace_back(Claim{.cpus = job.options[0].groups[given[rank].group].counted_cpus()});
      for (const Slot slot : given[rank].slots)
        claim.devices.push_back({slot, nodes[0].devices.at(slot).capacity() / one_whole * given[rank].share});
      std::vector<int>& own = ports.emplace_back();
      while (own.size() < Launch::ports_wanted(job, rank))
        own.push_back(static_cast<int>(5000 + rank * 100 + own.size()));
    }
  }

  [[nodiscard]] Launch launch() const {
    std::vector<PlacedRank> placed;
    for (size_t rank = 0; rank < given.size(); ++rank)
      placed.push_back({&nodes[given[rank].node], &claims[rank], given[rank].group});
    return {settings, JobId{7}, job, 0, placed};
  }

  [[nodiscard]] Invocation step(size_t rank = 0) const {
    return launch().steps({rank, job.gang ? static_cast<TaskIndex>(rank) : index, 2, ports, line_of(job, index)}).at(0);
  }

  /// The values of these variables, with "-" for one that is not set.
  [[nodiscard]] std::string values(std::string_view names, size_t rank = 0) const {
    const Variables env = step(rank).env;
    return join(split(names, " "), " ",
                [&](const std::string& name) { return env.contains(name) ? env.at(name) : "-"; });
  }

  std::vector<Node> nodes;
  Job job;
  std::vector<Given> given;
  std::vector<Claim> claims;
  std::vector<std::vector<int>> ports;
  LaunchSettings settings;
  TaskIndex index = 0;
};

TEST(Launch, ATaskIsToldWhatItGot) {
  Placed task(four_nvidia, "{command: x, cpus: 2, array: 0-9, ports: [http]}", {{.slots = {1}, .share = 250}});
  task.index = 4;
  task.nodes[0].cores = {{.number = 6}, {.number = 2}, {.number = 4}};
  task.claims[0].cores = {0, 1};
  EXPECT_EQ(task.values("ALLOT_JOB ALLOT_TASK ALLOT_ATTEMPT ALLOT_OPTION ALLOT_NODE"), "7 4 2 1 n-0");
  EXPECT_EQ(task.values("ALLOT_DEVICES ALLOT_DEVICE_COUNT ALLOT_DEVICE_SHARE ALLOT_DEVICE_MEMORY_MIB"),
            "GPU-b 1 0.25 6144");
  EXPECT_EQ(task.values("ALLOT_CPU_COUNT ALLOT_CPUS ALLOT_PORT_HTTP RANK"), "2 2,6 5000 -");
}

TEST(Launch, EachVendorsMaskShowsJustTheTasksDevices) {
  struct Case {
    const char* scenario;
    const char* devices;
    const char* job;
    std::vector<Slot> slots;
    const char* masks;  ///< CUDA's, ROCr's, HIP's and Level Zero's.
  };
  for (const auto& [scenario, devices, job, slots, masks] : std::vector<Case>{
           {"NVIDIA", four_nvidia, "command: x", {1, 3}, "1,3 - - -"},
           {"HIP counts what ROCr left", two_vendors, "command: x", {3}, " 1 0 -"},
           {"Intel", four_intel, "command: x", {2}, "- - - 2"},
           {"no device, even where none was found", "", "command: x", {}, "   -"},
           {"Intel's empty mask would show all", four_intel, "command: x", {}, "   999"},
           {"MIG has no index", "{vendor: nvidia, type: gpu, ids: [MIG-a, MIG-b]}", "command: x", {1}, "MIG-b - - -"},
           {"env cannot widen a mask", four_nvidia, "{command: x, env: {CUDA_VISIBLE_DEVICES: '0,1'}}", {1}, "1 - - -"},
           {"without devices, env lifts a vendor's", "", "{command: x, env: {HIP_VISIBLE_DEVICES: 1}}", {}, " - 1 -"},
       }) {
    const Placed task(devices, job, {{slots}});
    EXPECT_EQ(task.values("CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES ZE_AFFINITY_MASK"), masks)
        << scenario;
  }
}

TEST(Launch, SettingsAddMasksAndNameDevicesById) {
  Placed task(four_nvidia, "command: x", {{{1, 2}}});
  task.settings = {.device_env = {"MINE"}, .mask_by_id = true};
  EXPECT_EQ(task.values("CUDA_VISIBLE_DEVICES MINE"), "GPU-b,GPU-c 1,2");
}

TEST(Launch, BehindAFenceOtherDevicesAreDeniedAndItsOwnCountFromZero) {
  Placed task(four_nvidia, "{command: x, cpus: 2, memory: 1GiB}", {{{2}}});
  Node& node = task.nodes[0];
  for (Device& device : node.devices)
    device.files = {"/dev/card" + std::to_string(device.index / 2), "/dev/" + device.id};
  EXPECT_EQ(task.launch().limits(0).denied_files, Strings{});
  EXPECT_FALSE(task.launch().limits(0).memory.has_value());

  node.fences = {.cpus = true, .memory = true, .devices = true};
  const Limits limits = task.launch().limits(0);
  EXPECT_EQ(join(limits.denied_files, " "), "/dev/card0 /dev/GPU-a /dev/card0 /dev/GPU-b /dev/GPU-d");
  EXPECT_EQ(limits.cpus.value_or(0), 2 * one_whole);
  EXPECT_EQ(limits.memory.value_or(0), 1024 * mebibyte);
  EXPECT_EQ(task.values("CUDA_VISIBLE_DEVICES"), "0");
}

TEST(Launch, LocalRankIsTheNumberOfTheRanksOwnDevice) {
  struct Case {
    const char* scenario;
    const char* devices;
    const char* job;
    std::vector<Given> ranks;
    const char* expected;  ///< Each rank's CUDA mask, LOCAL_RANK, LOCAL_WORLD_SIZE, NODE_RANK and ALLOT_LOCAL_RANK.
  };
  for (const auto& [scenario, devices, job, ranks, expected] : std::vector<Case>{
           {"neighbours see each other's devices, in the order of the ranks",
            four_nvidia,
            "ranks: 3",
            {{{3}}, {{1}}, {{0}, 1}},
            "3,1 0 2 0 0 | 3,1 1 2 0 1 | 0 0 1 1 0"},
           {"isolated ranks look like a node each",
            four_nvidia,
            "{ranks: 2, isolate_ranks: true}",
            {{{0}}, {{1}}},
            "0 0 1 0 0 | 1 0 1 1 1"},
           {"so do ranks that share a device",
            four_nvidia,
            "ranks: 2",
            {{{0}, 0, 500}, {{0}, 0, 500}},
            "0 0 1 0 0 | 0 0 1 1 1"},
           {"and ranks on different vendors' devices", two_vendors, "ranks: 2", {{{1}}, {{2}}}, "1 0 1 0 0 |  0 1 1 1"},
           {"a rank without a device comes last",
            four_nvidia,
            "ranks: 3",
            {{}, {{0}}, {{1}}},
            " 2 3 0 0 | 0,1 0 3 0 1 | 0,1 1 3 0 2"},
           {"Intel's mask has no order, so the ranks follow it",
            four_intel,
            "ranks: 2",
            {{{3}}, {{1}}},
            "- 1 2 0 0 | - 0 2 0 1"},
       }) {
    Placed gang(devices, job, ranks);
    gang.job.options[0].groups[0].steps = {{{"x"}}};
    Strings seen;
    for (size_t rank = 0; rank < ranks.size(); ++rank)
      seen.push_back(gang.values("CUDA_VISIBLE_DEVICES LOCAL_RANK LOCAL_WORLD_SIZE NODE_RANK ALLOT_LOCAL_RANK", rank));
    EXPECT_EQ(join(seen, " | "), expected) << scenario;
  }
}

TEST(Launch, RanksAreToldWhereTheOthersAre) {
  const Placed gang("", "{command: x, ports: [http], launcher: mpi, groups: {chief: {}, worker: {ranks: 2}}}",
                    {{.node = 1}, {.group = 1}, {.group = 1}});
  EXPECT_EQ(gang.values("RANK WORLD_SIZE ALLOT_GROUP ALLOT_GROUP_RANK ALLOT_NODE_COUNT", 2), "2 3 worker 1 2");
  EXPECT_EQ(gang.values("MASTER_ADDR MASTER_PORT ALLOT_PORT_HTTP", 2), "n-1.example 5002 5200");
  EXPECT_EQ(gang.values("ALLOT_MPI_PEERS", 2), "0 n-1.example 5001,1 n-0.example 5101,1 n-0.example 5201");
  EXPECT_EQ(gang.step(2).arguments.at(1), "mpi-rank");
}

TEST(Launch, ReferencesAreFilledInOrLeftAsTheyAre) {
  for (const auto& [text, expanded] : Rows{
           {"out-${ALLOT_JOB}.${RANK}", "out-7.0"},
           {"${CUDA_VISIBLE_DEVICES}", "2"},
           {"${node.name} ${node.address} ${node.rack}", "n-0 n-0.example r1"},
           {"${node.row:-none} ${node.rack:-none}", "none r1"},
           {"${rank.1.address}:${rank.1.port.http}", "n-1.example:5100"},
           {"${node.row} ${rank.2.address} ${rank.1.port.ftp}", "${node.row} ${rank.2.address} ${rank.1.port.ftp}"},
           {"${unknown} $(date) $RANK", "${unknown} $(date) $RANK"},
       }) {
    Placed gang(four_nvidia,
                fmt::format("{{command: [echo, '{0}'], env: {{X: '{0}'}}, ranks: 2, ports: [http]}}", text),
                {{{2}}, {{0}, 1}});
    EXPECT_EQ(gang.values("X"), expanded);
    EXPECT_EQ(gang.step().arguments.back(), text) << "arguments are expanded only on request";
    gang.job.expand = true;
    EXPECT_EQ(gang.step().arguments.back(), expanded);
  }
}

TEST(Launch, ALineOfEachAddsArgumentsAndWinsOverEnv) {
  Placed task("", "{command: [run], env: {LR: 1, OUT: 'lr-${LR}'}, each: [{args: [a]}, {args: [b], env: {LR: 2}}]}",
              {Given{}});
  task.index = 1;
  EXPECT_EQ(task.step().arguments, (Strings{"run", "b"}));
  EXPECT_EQ(task.values("LR OUT"), "2 lr-2");
}

TEST(Launch, DefaultsKeepFrameworksWithinTheirShare) {
  EXPECT_EQ(Placed(four_nvidia, "command: x", {{{0}}}).launch().defaults(0), Variables{});
  EXPECT_EQ(Placed(four_nvidia, "command: x", {{{0}, 0, 400}}).launch().defaults(0),
            (Variables{{jax_fraction, "0.3"}, {"TF_FORCE_GPU_ALLOW_GROWTH", "true"}}));
  EXPECT_EQ(Placed("", "{command: x, ranks: 2, cpus: 3.5}", {Given{}, Given{}}).launch().defaults(1),
            (Variables{{"OMP_NUM_THREADS", "3"}}));
}

}  // namespace
}  // namespace allot::tables
