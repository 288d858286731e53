// Bounded waits, fair share, limits and start times, case by case.
#include "schedule/rig.h"

namespace allot {
namespace {

using testing::Optional;

constexpr auto one_box = "nodes: [{name: box, cpus: 64, devices: [{vendor: nvidia, type: gpu, count: 4}]}]";
constexpr auto twin_boxes =
    "nodes: [{name: box, count: 2, cpus: 64, devices: [{vendor: nvidia, type: gpu, count: 4}]}]";
constexpr auto two_models =
    "nodes: [{name: box, cpus: 64, devices: [{vendor: nvidia, type: gpu, model: T4, count: 2}, "
    "{vendor: nvidia, type: gpu, model: H100, count: 2}]}]";

JobId submit_as(Rig& rig, const std::string& user, std::string_view job) {
  rig.user = user;
  return rig.submit(job);
}

void finish_one_task(Rig& rig, JobId job) { rig.end(rig.attempt(job), Ending::exited); }

std::optional<Duration> expected_wait(const Rig& rig, JobId job) {
  const std::optional<Prospect> prospect = rig.scheduler.prospect_of(job, rig.now);
  return prospect && prospect->start ? std::optional(prospect->start->at - rig.now) : std::nullopt;
}

size_t position_of(const Rig& rig, JobId job) {
  return rig.scheduler.prospect_of(job, rig.now).value_or(Prospect{}).position;
}

TEST(FairShare, ANewcomerGetsTheNextFreeDeviceHoweverOldTheOtherArrayIs) {
  Rig rig(one_box);
  const JobId old = submit_as(rig, "ada", "{devices: gpu, array: 1-1000}");
  rig.pass(100h);
  const JobId fresh = submit_as(rig, "bob", "devices: gpu");
  finish_one_task(rig, old);
  EXPECT_EQ(rig.state(fresh), State::running);
}

TEST(FairShare, UsersWhoAreLevelTakeTurnsTaskByTask) {
  Rig rig(one_box);
  const JobId blocker = submit_as(rig, "eve", "devices: 4 gpu");
  const JobId first = submit_as(rig, "ada", "{devices: gpu, array: 1-100}");
  const JobId second = submit_as(rig, "bob", "{devices: gpu, array: 1-100}");
  rig.finish(blocker);
  EXPECT_EQ(rig.counts(first).running, 2);
  EXPECT_EQ(rig.counts(second).running, 2);
}

TEST(FairShare, PastUseFades) {
  for (const auto& [pause, ada_goes_first] : {std::pair(1h, false), std::pair(60h, true)}) {
    Rig rig(one_box);
    const JobId heavy = submit_as(rig, "ada", "devices: 4 gpu");
    rig.pass(10h);
    rig.finish(heavy);
    rig.pass(pause);
    const JobId light = submit_as(rig, "bob", "devices: 4 gpu");
    rig.pass(1h);
    const JobId blocker = submit_as(rig, "eve", "devices: 4 gpu");
    rig.finish(light);
    const JobId of_ada = submit_as(rig, "ada", "devices: 4 gpu");
    submit_as(rig, "bob", "devices: 4 gpu");
    rig.finish(blocker);
    EXPECT_EQ(rig.state(of_ada) == State::running, ada_goes_first);
  }
}

TEST(Aging, BoundsTheWaitBehindATrickleOfHigherPriorities) {
  Rig rig(one_box);
  JobId small = rig.submit("{devices: gpu, priority: 1}");
  const JobId large = rig.submit("devices: 4 gpu");
  const Time began = rig.now;
  while (rig.state(large) == State::queued && rig.now < began + 24h) {
    rig.pass(30min);
    rig.finish(std::exchange(small, rig.submit("{devices: gpu, priority: 1}")));
  }
  EXPECT_THAT(rig.now - began, AllOf(testing::Gt(4h), testing::Le(6h)));
}

TEST(Holds, JobsThatWantDifferentDevicesEachGetOne) {
  Rig rig(two_models);
  rig.submit("devices: gpu, model == T4");
  rig.submit("devices: gpu, model == H100");
  for (const char* model : {"T4", "H100"}) {
    const JobId large = rig.submit(fmt::format("devices: 2 gpu, model == {}", model));
    EXPECT_THAT(rig.why(large), HasSubstr("first in line for box"));
  }
  EXPECT_EQ(rig.where(rig.submit("devices: gpu")), "waits");
}

TEST(Holds, AJobThatCompetesWithAnEarlierOneGetsNone) {
  Rig rig(twin_boxes);
  rig.submit("{devices: 3 gpu, time: 10h}");
  rig.submit("{devices: 3 gpu, time: 11h}");
  rig.submit("devices: 4 gpu");
  const JobId second = rig.submit("devices: 4 gpu");
  EXPECT_EQ(rig.where(rig.submit("devices: gpu")), "option 1: box-1[3]");
  EXPECT_THAT(rig.why(second), HasSubstr("job 3 is first in line"));
}

TEST(Overdue, JobsOfOneUserTakeAnEighthOfTheDevicesInOneTurn) {
  Rig rig("nodes: [{name: box, count: 3, cpus: 64, devices: [{vendor: nvidia, type: gpu, count: 8}]}]");
  rig.user = "ada";
  rig.submit("{devices: gpu, array: 0-22}");
  JobId running = rig.submit("devices: gpu");
  std::set<JobId> backlog;
  for (int job = 0; job < 10; ++job) backlog.insert(rig.submit("devices: gpu"));
  rig.user = "bob";
  const JobId stream = rig.submit("{devices: gpu, array: 0-999}");
  for (Duration passed{}; passed < 7h; passed += 10min) {
    rig.pass(10min);
    rig.finish(running);
    const auto started = std::ranges::find(backlog, State::running, [&](JobId id) { return rig.state(id); });
    running = started == backlog.end() ? stream : *started;
  }
  EXPECT_EQ(std::ranges::count(backlog, State::succeeded, [&](JobId id) { return rig.state(id); }), 3);
}

TEST(Overdue, TheWaitCountsFromSubmissionAndNotFromTheFirstPassing) {
  Rig rig("nodes: [{name: box, cpus: 8, devices: [{vendor: nvidia, type: gpu}]}]");
  const JobId first = rig.submit("devices: gpu");
  const JobId old = rig.submit("devices: gpu");
  rig.pass(QueuePolicy::long_wait);
  const JobId urgent = rig.submit("{devices: gpu, priority: 1, array: 0-9}");
  rig.finish(first);
  EXPECT_EQ(rig.state(urgent), State::running);
  rig.finish(urgent);
  EXPECT_EQ(rig.state(old), State::running);
}

TEST(Holds, MoveWhenASoonerPlaceAppears) {
  Rig rig(twin_boxes);
  rig.submit("{devices: 3 gpu, time: 5h}");
  const JobId quits_early = rig.submit("{devices: 2 gpu, time: 9h}");
  rig.submit("{devices: 2 gpu, time: 1h}");
  const JobId large = rig.submit("devices: 4 gpu");
  const JobId small = rig.submit("devices: gpu");
  EXPECT_THAT(rig.why(large), HasSubstr("first in line for box-0"));
  rig.finish(quits_early);
  EXPECT_THAT(rig.why(large), HasSubstr("first in line for box-1"));
  EXPECT_EQ(rig.where(small), "option 1: box-0[3]");
}

TEST(Holds, OfAGangTakeInEachNodeThatFallsIdle) {
  Rig rig("nodes: [{name: box, count: 6, cpus: 64, devices: [{vendor: nvidia, type: gpu, count: 4}]}]");
  std::vector<JobId> running;
  for (const char name : std::string_view("abcdef")) {
    running.push_back(rig.submit(fmt::format("{{devices: 4 gpu, name: {}}}", name)));
    rig.pass(1h);
  }
  const JobId gang = rig.submit("{devices: 4 gpu, ranks: 4}");
  const JobId later = rig.submit("devices: 4 gpu");
  rig.finish(running[0]);
  rig.pass(1h);
  // The oldest tasks end first, against all guesses.
  for (const size_t next : {1, 2, 3}) rig.finish(running[next]);
  EXPECT_EQ(rig.state(gang), State::running);
  EXPECT_EQ(rig.state(later), State::queued);
}

TEST(Holds, NoneIsKeptBehindAService) {
  Rig rig(one_box);
  const JobId service = rig.submit("{devices: gpu, restart: always}");
  const JobId large = rig.submit("devices: 4 gpu");
  const JobId small = rig.submit("devices: gpu");
  EXPECT_EQ(rig.state(small), State::running);
  EXPECT_THAT(rig.why(large), HasSubstr("cannot start while job 1 runs, which is a service"));
  rig.scheduler.cancel(service);
  rig.obey();
  EXPECT_EQ(rig.where(rig.submit("devices: gpu")), "waits");
}

TEST(Holds, DoNotDefeatPatience) {
  Rig rig(two_models);
  rig.submit("{devices: '2 gpu, model == H100', time: 9h}");
  rig.submit("{devices: 'gpu, model == T4', time: 1h}");
  rig.submit("{devices: '2 gpu, model == H100 else 2 gpu, model == T4', patience: 5h}");
  EXPECT_EQ(rig.state(rig.submit("devices: gpu")), State::running);
}

TEST(Holds, AdmitATaskWhoseKindHasAlwaysBeenBrief) {
  Rig rig(one_box);
  for (int run = 0; run < 3; ++run) {
    const JobId brief = rig.submit(fmt::format("{{devices: gpu, name: check-{}}}", run));
    rig.pass(5min);
    rig.finish(brief);
  }
  rig.submit("{devices: 2 gpu, time: 1h}");
  rig.submit("devices: 4 gpu");
  EXPECT_EQ(rig.state(rig.submit("{devices: gpu, name: check-9}")), State::running);
  EXPECT_EQ(rig.state(rig.submit("{devices: gpu, name: train}")), State::queued);
}

TEST(Limits, CapWhatOneUserHoldsAndLeaveTheRestToOthers) {
  Rig rig(one_box);
  rig.scheduler.set_limits("ada", {.devices = 2});
  const JobId sweep = submit_as(rig, "ada", "{devices: 0.5 gpu, array: 1-10}");
  EXPECT_EQ(rig.counts(sweep).running, 4);
  EXPECT_THAT(rig.why(sweep), HasSubstr("limit of 2 devices, of which they hold 2"));
  EXPECT_EQ(rig.state(rig.submit("cpus: 1")), State::running);
  EXPECT_EQ(rig.state(submit_as(rig, "bob", "devices: gpu")), State::running);
  rig.scheduler.set_limits("ada", {});
  rig.settle();
  EXPECT_EQ(rig.counts(sweep).running, 6);
}

TEST(Limits, APriorityAboveTheCapOrdersOnlyOneUsersJobs) {
  Rig rig(one_box);
  rig.scheduler.set_limits("ada", {.priority = 0});
  const JobId running = submit_as(rig, "ada", "devices: 4 gpu");
  const JobId plain = rig.submit("devices: 4 gpu");
  const JobId urgent = rig.submit("{devices: 4 gpu, priority: 9}");
  const JobId other = submit_as(rig, "bob", "devices: 4 gpu");
  rig.pass(1h);
  EXPECT_THAT((std::array{position_of(rig, other), position_of(rig, urgent), position_of(rig, plain)}),
              ElementsAre(1, 2, 3));
  rig.finish(running);
  rig.finish(other);
  EXPECT_EQ(rig.state(urgent), State::running);
}

TEST(Positions, OfALongQueueAreNotWorkedOutAnewForEachJobThatJoinsIt) {
  Rig rig(one_box);
  const auto join = [&] { return rig.submit("devices: 4 gpu"); };
  join();
  for (size_t position = 1; position <= 1000; ++position) {
    const JobId job = join();
    if (position < 3 || position > 998) {
      ASSERT_EQ(position_of(rig, job), position);
    }
  }
  const JobId late = join();
  EXPECT_EQ(position_of(rig, late), 0);
  rig.pass(10ms);
  EXPECT_EQ(position_of(rig, late), 1001);
}

TEST(StartTimes, FollowFromTimeLimitsWithBackfill) {
  Rig rig(one_box);
  const JobId running = rig.submit("{devices: 3 gpu, time: 2h}");
  const JobId brief = rig.submit("{devices: gpu, time: 30m}");
  const JobId large = rig.submit("{devices: 4 gpu, time: 3h}");
  const JobId long_one = rig.submit("{devices: gpu, time: 4h}");
  const JobId fits_before = rig.submit("{devices: gpu, time: 1h}");
  const JobId dependent = rig.submit("devices: gpu", {{{brief}}});
  EXPECT_THAT(expected_wait(rig, large), Optional(2h));
  EXPECT_THAT(expected_wait(rig, long_one), Optional(5h));
  EXPECT_THAT(expected_wait(rig, fits_before), Optional(30min));
  EXPECT_EQ(position_of(rig, large), 1);
  EXPECT_EQ(position_of(rig, dependent), 4);
  EXPECT_EQ(expected_wait(rig, dependent), std::nullopt);
  EXPECT_EQ(position_of(rig, running), 0);
}

TEST(StartTimes, AreGuessesBehindATaskWithoutATimeLimit) {
  for (const bool has_limit : {true, false}) {
    Rig rig(one_box);
    rig.submit(has_limit ? "{devices: 4 gpu, time: 4h}" : "devices: 4 gpu");
    rig.pass(2h);
    const JobId next = rig.submit("devices: gpu");
    const Expectation start =
        rig.scheduler.prospect_of(next, rig.now).value_or(Prospect{}).start.value_or(Expectation{});
    EXPECT_EQ(start.at, rig.now + 2h);
    EXPECT_EQ(start.is_guess, !has_limit);
  }
}

}  // namespace
}  // namespace allot
