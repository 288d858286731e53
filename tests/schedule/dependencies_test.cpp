#include <random>

#include "schedule/rig.h"

namespace allot {
namespace {

constexpr TaskIndex width = 6;

/// Random pipelines, whose tasks end at random, are held to a model that works everything out afresh at each step.
class RandomPipeline {
 public:
  explicit RandomPipeline(unsigned seed) : chance_(seed), stride_(1 + seed % 2) {
    for (size_t stage = 0; stage < 5; ++stage) {
      std::vector<Prerequisite> after;
      for (const auto& [other, theirs] : stages_) {
        if (below(2) == 0) continue;
        const bool is_each = below(3) > 0;
        after.push_back({{other, is_each || below(2) == 0 ? std::nullopt : std::optional(stride_ * below(width))},
                         is_each ? After::each : After::success});
      }
      stages_[rig_.submit(fmt::format("{{array: '0-{}:{}'}}", stride_ * width - 1, stride_), after)] = after;
    }
  }

  /// False once nothing runs.
  bool step() {
    std::vector<Attempt> running;
    for (const auto& [id, reservation] : rig_.scheduler.reservations().all())
      running.push_back(reservation.attempts.front());
    check(running);
    if (running.empty()) return false;
    const Attempt attempt = running[below(std::ssize(running))];
    const bool fails = below(8) == 0;
    (fails ? failed_ : succeeded_).insert({attempt.job, attempt.task});
    rig_.pass(1s);
    rig_.end(attempt.id, Ending::exited, fails ? 1 : 0);
    return true;
  }

 private:
  TaskIndex below(TaskIndex end) { return static_cast<TaskIndex>(chance_() % end); }

  [[nodiscard]] bool may_run(const Reference& task) const {
    return std::ranges::all_of(stages_.at(task.job), [&](const Prerequisite& each) {
      const std::optional<TaskIndex> only = each.condition == After::each ? task.task : each.on.task;
      for (TaskIndex index = 0; index < stride_ * width; index += stride_) {
        if (only.value_or(index) == index && !succeeded_.contains({each.on.job, index})) return false;
      }
      return true;
    });
  }

  void check(const std::vector<Attempt>& running) const {
    for (const auto& [id, after] : stages_) {
      for (TaskIndex index = 0; index < stride_ * width; index += stride_) {
        const Reference task{id, index};
        const auto is_it = [&](const Attempt& each) { return Reference{each.job, each.task} == task; };
        const bool has_ended = succeeded_.contains(task) || failed_.contains(task);
        EXPECT_EQ(std::ranges::any_of(running, is_it), !has_ended && may_run(task)) << to_string(task);
      }
      const LiveJob* live = rig_.scheduler.jobs().find(id);
      const std::optional<Reference> root = live == nullptr ? std::nullopt : live->life.progress().holdup->blocked_by;
      const auto is_root = [&](const Reference& task) {
        return root && task.job == root->job && (!root->task || root->task == task.task);
      };
      if (root || (live != nullptr && running.empty())) {
        EXPECT_TRUE(std::ranges::any_of(failed_, is_root)) << to_string(id);
      }
    }
  }

  std::mt19937 chance_;
  TaskIndex stride_;
  Rig rig_{"nodes: [{name: box, cpus: 64}]"};
  std::map<JobId, std::vector<Prerequisite>> stages_;
  std::set<Reference> succeeded_;
  std::set<Reference> failed_;
};

TEST(Dependencies, ATaskRunsJustWhenItMayAndWhatIsLeftNamesARealFailure) {
  for (unsigned seed = 1; seed <= 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    for (RandomPipeline pipeline(seed); pipeline.step();) {
    }
  }
}

TEST(Dependencies, AJobForAFailureIsSkippedWithWhatFollowsItUnlessItsChainBreaks) {
  for (const int exit_code : {0, 1}) {
    Rig rig("nodes: [{name: box, cpus: 64}]");
    const JobId first = rig.submit("cpus: 1");
    const JobId second = rig.submit("cpus: 1", {{{first}}});
    const JobId alarm = rig.submit("cpus: 1", {{{second}, After::failure}});
    const JobId after_alarm = rig.submit("cpus: 1", {{{alarm}}});
    const JobId report = rig.submit("cpus: 1", {{{second}, After::any}});
    rig.finish(first, exit_code);
    if (exit_code == 0) rig.finish(second);
    EXPECT_EQ(rig.state(alarm), exit_code == 0 ? State::cancelled : State::running);
    EXPECT_EQ(rig.state(after_alarm), exit_code == 0 ? State::cancelled : State::queued);
    EXPECT_EQ(rig.state(report), State::running);
  }
}

TEST(Dependencies, NewsPassesThroughArraysOfManyRangesOverSeveralRounds) {
  Rig rig("nodes: [{name: box, cpus: 1}]");
  constexpr auto strided = "{array: '1-9999:2', begin: 1h}";
  const JobId root = rig.submit(strided);
  const JobId second = rig.submit(strided, {{{root}, After::each}});
  JobId last = second;
  for (int stage = 0; stage < 3; ++stage) last = rig.submit(strided, {{{last}, After::each}});
  const auto blocker = [&](JobId id) { return rig.scheduler.jobs().at(id).life.progress().holdup->blocked_by; };
  rig.scheduler.cancel(root);
  rig.scheduler.schedule(rig.now);
  EXPECT_TRUE(blocker(second) && !blocker(last));
  for (int round = 0; round < 3; ++round) rig.scheduler.schedule(rig.now);
  EXPECT_EQ(blocker(last), (Reference{root, 1}));
  EXPECT_EQ(rig.scheduler.jobs().dependencies().blocker_of(rig.scheduler.jobs().at(last), 777), (Reference{root, 777}));
}

TEST(Dependencies, NewsReachesAGreatManyFollowersOverSeveralRoundsEvenInAPause) {
  Rig rig("nodes: [{name: box, cpus: 1}]");
  const JobId root = rig.submit("cpus: 1");
  std::vector<JobId> followers(600);
  std::ranges::generate(followers, [&] { return rig.submit("cpus: 1", {{{root}}}); });
  const auto blocked = [&] {
    return std::ranges::count_if(followers, [&](JobId id) {
      return rig.scheduler.jobs().at(id).life.progress().holdup->blocked_by.has_value();
    });
  };
  rig.scheduler.set_pause("for the test");
  rig.finish(root, 1);
  EXPECT_EQ(blocked(), 250);
  rig.pass(0s);
  EXPECT_EQ(blocked(), 600);
}

}  // namespace
}  // namespace allot
