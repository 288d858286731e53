// Situations in which other schedulers have failed their users. That of a shared home is an end-to-end test.
#include <deque>

#include "schedule/rig.h"

namespace allot {
namespace {

TEST(Scenario, AJobThatAsksForNoGpuSeesNoneOfAnyVendor) {
  Rig rig("nodes: [{name: box, cpus: 8, devices: [{vendor: nvidia, type: gpu}, {vendor: amd, type: gpu}]}]");
  rig.submit("devices: nvidia/gpu");
  const Variables blind = rig.env(rig.submit("cpus: 2"));
  EXPECT_EQ(blind.at("CUDA_VISIBLE_DEVICES"), "");
  EXPECT_EQ(blind.at("ROCR_VISIBLE_DEVICES"), "");
  const Variables opted_out = rig.env(rig.submit("env: {CUDA_VISIBLE_DEVICES: '0'}"));
  EXPECT_EQ(opted_out.at("CUDA_VISIBLE_DEVICES"), "0");
}

TEST(Scenario, EachJobGetsTheEarliestAlternativeAndLearnsWhich) {
  Rig rig(R"(nodes:
    - {name: pair, cpus: 8, devices: [{vendor: nvidia, type: gpu, model: NVIDIA H100, count: 2, memory: 81559MiB}]}
    - {name: grace, cpus: 8, devices: [{vendor: nvidia, type: gpu, model: NVIDIA GH200, memory: 97871MiB}]})");
  const std::string job = "devices: 1 gpu, memory >= 90GiB else 2 nvidia/gpu/H100";
  const JobId first = rig.submit(job);
  const JobId second = rig.submit(job);
  const JobId third = rig.submit(job);
  EXPECT_EQ(rig.where(first), "option 1: grace[0]");
  EXPECT_EQ(rig.where(second), "option 2: pair[0,1]");
  EXPECT_EQ(rig.where(third), "waits");
  EXPECT_EQ(rig.env(first).at("ALLOT_OPTION"), "1");
  EXPECT_EQ(rig.env(second).at("ALLOT_OPTION"), "2");
  rig.finish(second);
  EXPECT_EQ(rig.where(third), "option 2: pair[0,1]");
}

constexpr auto desk = R"(nodes: [{name: desk, cpus: 8, devices: [
    {vendor: nvidia, type: gpu, model: RTX 4090, memory: 24564MiB}, {vendor: nvidia, type: gpu, model: A100, memory: 80GiB}]}])";

TEST(Scenario, ModelsMixOnlyWhenAllowed) {
  Rig rig(desk);
  const JobId strict = rig.submit("devices: 2 gpu");
  EXPECT_EQ(rig.where(strict), "waits");
  EXPECT_THAT(rig.why(strict), AllOf(HasSubstr("same model"), HasSubstr("mixed")));
  EXPECT_EQ(rig.where(rig.submit("devices: 2 gpu, mixed")), "option 1: desk[0,1]");
}

TEST(Scenario, VersionsComparePartByPart) {
  const auto taker = [](const std::string& tests) {
    Rig rig(R"(nodes:
      - {name: a, cpus: 1, devices: [{vendor: nvidia, type: gpu, capability: 8.0, cuda: 12.9, runtimes: [11.8, 12.9]}]}
      - {name: b, cpus: 1, devices: [{vendor: nvidia, type: gpu, capability: 8.9, cuda: 12.10, runtimes: [12.9, 12.10]}]}
      - {name: c, cpus: 1, devices: [{vendor: nvidia, type: gpu, capability: 12.0, cuda: 12.9, runtimes: [12.9]}]})");
    return rig.where(rig.submit("{array: 0-2, devices: 'gpu, " + tests + "'}"));
  };
  EXPECT_EQ(taker("capability >= 9.0"), "option 1: c[0]");
  EXPECT_EQ(taker("cuda >= 12.10"), "option 1: b[0]");
  EXPECT_EQ(taker("runtimes has [12.9, 11.8]"), "option 1: a[0]");
  EXPECT_EQ(taker("runtimes has [11.8, 12.10]"), "waits");
}

class Starvation : public testing::TestWithParam<std::string> {};

/// One small job ends, and another arrives, every 75 s.
TEST_P(Starvation, ALargeJobStartsOnceThePresentOccupantsEnd) {
  Rig rig("nodes: [{name: box, cpus: 32, devices: [{vendor: nvidia, type: gpu, count: 8}]}]");
  std::deque<JobId> small;
  for (int i = 0; i < 8; ++i, rig.pass(75s)) small.push_back(rig.submit(GetParam()));
  const JobId large = rig.submit("devices: 8 gpu");
  const Time submitted = rig.now;
  for (int i = 0; i < 8; ++i, rig.pass(75s)) {
    EXPECT_EQ(rig.state(large), State::queued);
    small.push_back(rig.submit(GetParam()));
    EXPECT_EQ(rig.state(rig.submit("cpus: 1")), State::running) << "work that cannot delay it goes on";
    rig.finish(small.front());
    small.pop_front();
  }
  EXPECT_EQ(rig.state(large), State::running);
  EXPECT_LE(rig.reservations(large).at(0)->since - submitted, 10min);
}

INSTANTIATE_TEST_SUITE_P(Scenario, Starvation, testing::Values("devices: gpu", "{devices: gpu, time: 10m}"));

TEST(Scenario, LinkedPairsStayWhole) {
  const std::string fleet =
      "nodes: [{name: box, cpus: 8, devices: [{vendor: nvidia, type: gpu, count: 4, islands: [[0, 1], [2, 3]]}]}]";
  Rig pair_first(fleet);
  pair_first.submit("devices: gpu, index == 0");
  EXPECT_EQ(pair_first.where(pair_first.submit("devices: 2 gpu, linked")), "option 1: box[2,3]");

  Rig single_first(fleet);
  single_first.submit("devices: gpu, index == 0");
  EXPECT_EQ(single_first.where(single_first.submit("devices: gpu")), "option 1: box[1]");
  EXPECT_EQ(single_first.where(single_first.submit("devices: 2 gpu, linked")), "option 1: box[2,3]");
}

TEST(Scenario, WhyNamesWhatIsTooSmallAndWhoHoldsTheRest) {
  Rig rig(desk);
  rig.submit("devices: nvidia/gpu/A100");
  EXPECT_THAT(rig.why(rig.submit("devices: gpu, memory >= 40GiB")),
              AllOf(HasSubstr("RTX 4090"), HasSubstr("A100"), HasSubstr("held by job 1")));
  EXPECT_THAT(rig.why(rig.submit("devices: gpu, memory >= 200GiB")),
              AllOf(HasSubstr("nothing known could ever fit"), HasSubstr("largest"), HasSubstr("80GiB")));
}

}  // namespace
}  // namespace allot
