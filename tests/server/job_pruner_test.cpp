#include "server/retention/job_pruner.h"

#include "helpers.h"
#include "server/jobs/job_editor.h"
#include "server/jobs/submitter.h"

namespace allot {
namespace {

/// Each look at it finds a second gone, so that the pruner takes one step at a time.
class SlowClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return time; }
  [[nodiscard]] std::chrono::nanoseconds ticks() const override { return ticks_ += 1s; }
  std::unique_ptr<Alarm> alarm(std::function<void()> its_ring) override {
    ring = std::move(its_ring);
    return std::make_unique<Noted>(due);
  }

  Time time{1000h};
  std::function<void()> ring;  ///< Of the alarm that was made last.
  Time due = never;

 private:
  struct Noted final : Alarm {
    explicit Noted(Time& its_due) : due(its_due) {}
    void set(Time when) override { due = when; }
    Time& due;
  };

  mutable std::chrono::nanoseconds ticks_{};
};

/// A server whose jobs 1 and 2 were cancelled long ago. 2 ran after 1.
struct OldJobs {
  OldJobs() {
    submit("{command: x, array: '1-2999:2'}");
    submit("{command: x, after: 1}");
    for (const JobId id : {JobId{1}, JobId{2}}) jobs.cancel({id});
    settle();
    clock.time += 2h;
  }

  void submit(std::string_view yaml) {
    Submitter(state, jobs, {user_name()}).submit({.jobs = {{.job = document_of(yaml)}}, .context = {.directory = "/"}});
    settle();
  }
  void settle() { store.record(scheduler.schedule(clock.time), clock.time); }
  /// Says whether the round goes on.
  bool step() {  // NOLINT(readability-make-member-function-const): the alarm changes all of it.
    clock.ring();
    return clock.due < clock.time + 1min;
  }
  [[nodiscard]] bool has(std::int64_t id) const { return store.jobs.find(JobId{id}).has_value(); }

  Scratch scratch;
  SlowClock clock;
  Store store{scratch.path() / "state"};
  LogFiles log_files{scratch.path()};
  Logs logs{log_files, store};
  Scheduler scheduler;
  CycleTrigger trigger{clock, [] {}};
  ServerState state{clock, {scheduler, store, logs}, trigger, {.keep = 1h}, "name"};
  LimitTable limits{state};
  Jobs jobs{state, limits, [] { return Strings{}; }, [](const Job&) { return ""; }};
  JobPruner pruner{state, jobs, [] {}};
};

TEST(JobPruner, AJobIsWholeOrGoneAtEveryStep) {
  OldJobs server;
  server.jobs.take_named();
  int steps_with_remains = 0;
  while (server.step()) {
    const std::int64_t tasks = server.store.tasks.table(JobId{1}).count(Phase::cancelled);
    ASSERT_TRUE(!server.has(1) || tasks == 1500);
    steps_with_remains += !server.has(1) && tasks > 0 ? 1 : 0;
  }
  EXPECT_GT(steps_with_remains, 2);
  EXPECT_EQ(server.store.tasks.table(JobId{1}).count(Phase::cancelled), 0);
}

TEST(JobPruner, SparesWhatARequestNamesInTheMiddleOfARound) {
  const std::array<std::function<void(OldJobs&)>, 2> requests{
      [](OldJobs& server) { server.submit("{command: x, after: 2}"); },
      [](OldJobs& server) { JobEditor(server.state, server.jobs, {user_name()}).retry({JobId{2}}, Tree::map()); }};
  for (const auto& request : requests) {
    int steps = 0;
    for (;; ++steps) {
      OldJobs server;
      server.jobs.take_named();
      for (int step = 0; step < steps; ++step) server.step();
      if (!server.has(2)) break;
      request(server);
      server.settle();
      for (bool goes_on = true; goes_on;) goes_on = server.step();
      EXPECT_TRUE(server.has(1) && server.has(2)) << steps;
    }
    EXPECT_GT(steps, 2);
  }
}

}  // namespace
}  // namespace allot
