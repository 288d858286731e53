#include <random>

#include "schedule/rig.h"

namespace allot {
namespace {

constexpr auto one_allocation = "nodes: [{name: box, cpus: 8, devices: [{vendor: nvidia, type: gpu}]}]";

TEST(Prefetch, GoesToShortTasksAndIsRevokedForHigherRankedWork) {
  Rig rig(one_allocation);
  const JobId array = rig.submit("{devices: gpu, array: 0-999}");
  EXPECT_EQ(rig.reservations(array).at(0)->prefetched(), 0);
  rig.finish(array);
  EXPECT_GT(rig.reservations(array).at(0)->prefetched(), 0);
  EXPECT_EQ(rig.counts(array).running, 1);

  const JobId urgent = rig.submit("{devices: gpu, priority: 1}");
  EXPECT_TRUE(rig.reservations(array).at(0)->revoking);
  rig.obey();
  rig.finish(array);
  EXPECT_EQ(rig.state(urgent), State::running);
  EXPECT_EQ(rig.counts(array).queued, 998);
}

TEST(Prefetch, IsRevokedWhenATaskTurnsOutLong) {
  Rig rig(one_allocation);
  const JobId array = rig.submit("{devices: gpu, array: 0-999}");
  rig.finish(array);
  rig.pass(short_task);
  EXPECT_TRUE(rig.reservations(array).at(0)->revoking);
}

TEST(Prefetch, IsNotGivenToAShortCommandWhoseFilesTakeLong) {
  Rig rig(one_allocation);
  const JobId array = rig.submit("{devices: gpu, array: 0-999}");
  rig.pass(short_task);
  rig.scheduler.end(rig.attempt(array), {.started_at = rig.now, .ended_at = rig.now}, rig.now);
  rig.settle();
  EXPECT_EQ(rig.reservations(array).at(0)->prefetched(), 0);
}

TEST(Prefetch, IsNotGivenOnAFallback) {
  Rig rig(one_allocation);
  rig.submit("devices: gpu");
  const JobId array = rig.submit("{devices: gpu else none, array: 0-999, max_running: 1}");
  rig.finish(array);
  EXPECT_EQ(rig.reservations(array).at(0)->prefetched(), 0);
}

TEST(Prefetch, StopsShortOfTheTaskThatCouldSettleTheArray) {
  const auto prefetched_with = [](const std::string& keys) {
    Rig rig(one_allocation);
    const JobId array = rig.submit("{devices: gpu, array: 0-999, " + keys + "}");
    rig.finish(array);
    return rig.reservations(array).at(0)->prefetched();
  };
  EXPECT_EQ(prefetched_with("fail_after: 1"), 0);
  EXPECT_EQ(prefetched_with("fail_after: 5"), 4);
  EXPECT_EQ(prefetched_with("succeed_after: 5"), 3);
  EXPECT_EQ(prefetched_with("fail_after: never"), 128);
}

/// Forty jobs from one shell, of which the first eight have proved short.
class LeaseOfJobs : public testing::Test {
 protected:
  void prove_short(std::string_view eleventh = "devices: gpu") {
    rig.series = std::make_shared<JobSeries>();
    for (int job = 1; job <= 40; ++job) rig.submit(job == 11 ? eleventh : "devices: gpu");
    for (int job = 1; job <= 8; ++job) {
      EXPECT_EQ(rig.reservations(JobId{job}).at(0)->prefetched(), 0);
      rig.finish(JobId{job});
    }
  }

  Rig rig{one_allocation};
};

TEST_F(LeaseOfJobs, HandsTheSeatOnInOrder) {
  prove_short();
  const ReservationId allocation = rig.reservations(JobId{9}).at(0)->id;
  EXPECT_EQ(rig.state(JobId{10}), State::queued);
  EXPECT_EQ(rig.why(JobId{10}), "it follows job 9 and other short ones on box");
  rig.finish(JobId{9});
  EXPECT_EQ(rig.state(JobId{9}), State::succeeded);
  EXPECT_EQ(rig.state(JobId{10}), State::running);
  EXPECT_EQ(rig.reservations(JobId{10}).at(0)->id, allocation);
}

TEST_F(LeaseOfJobs, StopsAtOneThatNeedsAnotherSetup) {
  prove_short("{devices: gpu, workdir: /elsewhere}");
  EXPECT_EQ(rig.reservations(JobId{9}).at(0)->prefetched(), 1);
}

TEST(Prefetch, TakesAJobWithAnotherRequestOnlyIfTheReservationCoversIt) {
  const std::vector<std::pair<std::string, bool>> cases{
      {"devices: gpu", true},
      {"{devices: 'gpu, memory >= 10GiB', cpus: 2, memory: 8GiB}", true},
      {"{devices: gpu, cpus: 5}", false},
      {"{devices: gpu, memory: 9GiB}", false},
      {"{devices: gpu, time: 1h}", false},
      {"{devices: gpu, distinct: web}", false},
      {"devices: 0.5 gpu", false},
      {"devices: none", false}};
  for (const auto& [request, follows] : cases) {
    Rig rig("nodes: [{name: box, cpus: 5, memory: 9GiB, devices: [{vendor: nvidia, type: gpu, memory: 24GiB}]}]");
    rig.series = std::make_shared<JobSeries>();
    rig.series->short_in_a_row = 8;
    rig.submit("{devices: gpu, cpus: 5}");
    for (int job = 2; job <= 40; ++job) rig.submit(job == 3 ? request : "{devices: gpu, cpus: 4, memory: 8GiB}");
    rig.obey();
    rig.finish(JobId{1});
    EXPECT_EQ(rig.scheduler.jobs().at(JobId{3}).prefetched_in.has_value(), follows) << request;
  }
}

TEST(Prefetch, FreesWhatASmallJobThatTurnsOutLongDoesNotNeed) {
  Rig rig(one_allocation);
  rig.series = std::make_shared<JobSeries>();
  for (int job = 1; job <= 40; ++job) rig.submit(job == 10 ? "{devices: gpu, cpus: 1}" : "{devices: gpu, cpus: 8}");
  for (int job = 1; job <= 9; ++job) rig.finish(JobId{job});
  EXPECT_EQ(rig.reservations(JobId{10}).at(0)->allocation.claim.cpus, 8 * one_whole);
  rig.pass(short_task);
  rig.obey();
  EXPECT_EQ(rig.reservations(JobId{10}).at(0)->allocation.claim.cpus, one_whole);
  EXPECT_EQ(rig.state(rig.submit("{cpus: 7, priority: 1}")), State::running);
}

TEST_F(LeaseOfJobs, CancelsOnlyTheJobThatIsNamed) {
  prove_short();
  rig.scheduler.cancel(JobId{10});
  rig.obey();
  EXPECT_EQ(rig.state(JobId{10}), State::cancelled);
  EXPECT_EQ(rig.state(JobId{9}), State::running);
  rig.finish(JobId{9});
  EXPECT_EQ(rig.state(JobId{11}), State::running);
}

TEST_F(LeaseOfJobs, GivesBackEveryTurnBehindALongOne) {
  prove_short();
  rig.pass(short_task);
  rig.obey();
  rig.finish(JobId{9});
  EXPECT_EQ(rig.state(JobId{10}), State::running);
  EXPECT_EQ(rig.reservations(JobId{10}).at(0)->prefetched(), 0);
}

void run_jobs_through_mishaps(unsigned seed, size_t& prefetched) {
  constexpr int jobs = 120;
  std::mt19937 chance(seed);
  Rig rig("nodes: [{name: box, count: 3, cpus: 8, devices: [{vendor: nvidia, type: gpu}]}]");
  rig.series = std::make_shared<JobSeries>();
  for (int job = 0; job < jobs; ++job)
    rig.submit(fmt::format("{{devices: gpu, cpus: {}, retries: 100}}", 1 + job % (1 + seed % 3)));
  std::set<JobId> cancelled;
  std::map<JobId, int> successes;
  for (int step = 0; !rig.scheduler.jobs().all().empty(); ++step) {
    ASSERT_LT(step, 100 * jobs) << "seed " << seed;
    const auto& allocations = rig.scheduler.reservations().all();
    const auto dice = chance() % 100;
    if (const JobId any{1 + static_cast<int>(chance() % jobs)}; dice < 3 && rig.scheduler.jobs().find(any) != nullptr) {
      rig.scheduler.cancel(*cancelled.insert(any).first);
      rig.settle();
    } else if (dice < 6 || allocations.empty()) {
      rig.pass(short_task);
    } else if (dice < 8) {
      rig.scheduler.vacate(chance() % 3);
    } else if (dice < 30) {
      rig.obey();
    } else {
      const Reservation& allocation =
          std::next(allocations.begin(), static_cast<int>(chance() % allocations.size()))->second;
      ASSERT_EQ(rig.state(allocation.job), State::running) << "seed " << seed;
      prefetched += allocation.prefetched();
      successes[allocation.job] += dice < 34 ? 0 : 1;
      rig.end(allocation.attempts.front().id, dice < 32 ? Ending::lost : Ending::exited, dice < 34 ? 1 : 0);
    }
  }
  for (int job = 1; job <= jobs; ++job) {
    const bool succeeded = rig.state(JobId{job}) == State::succeeded;
    EXPECT_TRUE(succeeded || cancelled.contains(JobId{job})) << "seed " << seed;
    // One that is cancelled as it runs may still exit with 0.
    EXPECT_THAT(successes[JobId{job}], testing::AnyOf(1, succeeded ? 1 : 0)) << "seed " << seed;
  }
  EXPECT_EQ(rig.series->reservations, 0);
}

TEST(Prefetch, RunsEveryJobOnceWhateverHappens) {
  size_t prefetched = 0;
  for (unsigned seed = 0; seed < 20; ++seed) run_jobs_through_mishaps(seed, prefetched);
  EXPECT_GT(prefetched, 0);
}

}  // namespace
}  // namespace allot
