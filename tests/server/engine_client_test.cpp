#include "server/sites/engine_client.h"

#include <deque>

#include "helpers.h"

namespace allot {
namespace {

/// Time passes only while a command runs, and Slurm lists the jobs that have not been cancelled.
class SlowSite final : public Clock, public SiteTransport {
 public:
  explicit SlowSite(Duration each) : each_(each) {}

  [[nodiscard]] Time now() const override { return now_; }
  [[nodiscard]] std::chrono::nanoseconds ticks() const override { return {}; }
  std::unique_ptr<Alarm> alarm(std::function<void()> /*ring*/) override { return std::make_unique<Silent>(); }

  [[nodiscard]] const Origin& origin() const override { return origin_; }
  std::unique_ptr<Subscription> run(const Site& /*site*/, const EngineCommand& command,
                                    std::function<void(ToolResult)> done) override {
    if (command.purpose == EngineCommand::Purpose::cancel) {
      for (const std::string& job : command.jobs) queued.erase(job);
    }
    ++commands[command.purpose];
    done_ = std::move(done);
    return std::make_unique<Subscription>();
  }
  void check_return_route(const Site& /*site*/) const override {}
  ReturnRoute open_return_route(const Site& /*site*/) override { return {}; }
  void close_return_route(const std::string& /*site*/) override {}

  void answer() {
    now_ += each_;
    const std::string rows = join(queued, "", [](const std::string& id) { return id + "|PENDING|Priority\n"; });
    if (const auto done = std::exchange(done_, {})) done({.output = "allot: begin\n" + rows + "\nallot: end 0\n"});
  }

  std::set<std::string> queued;
  std::map<EngineCommand::Purpose, int> commands;

 private:
  struct Silent final : Alarm {
    void set(Time /*when*/) override {}
  };

  Duration each_;
  Time now_{1000h};
  Origin origin_;
  std::function<void(ToolResult)> done_;
};

class UnwantedJob final : public EngineJob {
 public:
  explicit UnwantedJob(std::string id) : id_(std::move(id)) {}

  [[nodiscard]] Stage stage() const override { return stage_; }
  [[nodiscard]] std::string name() const override { return id_; }
  [[nodiscard]] const std::string& engine_id() const override { return id_; }
  [[nodiscard]] Time cancel_at() const override { return {}; }
  std::optional<Step> submission() override { return {}; }
  void note(const EngineStatus& status) override {
    if (status.phase == EngineStatus::Phase::gone) stage_ = Stage::finished;
  }
  Step clean_up() override {
    return {{EngineCommand::Purpose::clean_up}, [this](const std::string&) { stage_ = Stage::cleared; }};
  }

 private:
  std::string id_;
  Stage stage_ = Stage::submitted;
};

/// Each submission is news, which calls for a poll. Each poll calls for an inspection.
class EagerJob final : public EngineJob {
 public:
  explicit EagerJob(EngineClient& client) : client_(client) {}

  [[nodiscard]] Stage stage() const override { return stage_; }
  [[nodiscard]] std::string name() const override { return id_; }
  [[nodiscard]] const std::string& engine_id() const override { return id_; }
  [[nodiscard]] Time cancel_at() const override { return never; }
  std::optional<Step> submission() override {
    return Step{{EngineCommand::Purpose::submit}, [this](const std::string&) {
                  stage_ = Stage::submitted;
                  client_.poll_soon();
                }};
  }
  void note(const EngineStatus& /*status*/) override { is_polled_ = true; }
  std::optional<Step> inspection() override {
    if (!std::exchange(is_polled_, false)) return std::nullopt;
    return Step{{EngineCommand::Purpose::inspect}, [](const std::string&) {}};
  }
  Step clean_up() override { return {}; }

 private:
  EngineClient& client_;
  std::string id_ = "1";
  Stage stage_ = Stage::requested;
  bool is_polled_ = false;
};

struct ClientAt {
  explicit ClientAt(Duration each) : slow(each) {}

  Scratch scratch;
  SlowSite slow;
  Store store{scratch.path() / "state"};
  LogFiles log_files{scratch.path()};
  Logs logs{log_files, store};
  Scheduler scheduler;
  CycleTrigger trigger{slow, [] {}};
  ServerState state{slow, {scheduler, store, logs}, trigger, {}, "name"};
  EngineClient client{state, slow};
};

TEST(EngineClient, AfterABurstCommandsKeepToTheSitesRate) {
  ClientAt site(100ms);
  std::deque<EagerJob> jobs;
  std::vector<EngineJob*> all;
  while (jobs.size() < 300) all.push_back(&jobs.emplace_back(site.client));
  for (const Time end = site.slow.now() + 2min; site.slow.now() < end; site.slow.answer())
    site.client.drive({.engine = "slurm"}, all);
  EXPECT_NEAR(site.slow.commands[EngineCommand::Purpose::submit], 20 + 120, 1);
  EXPECT_NEAR(site.slow.commands[EngineCommand::Purpose::poll], 10 + 12, 1);
}

TEST(EngineClient, InspectionsCountWhereTheyReachTheEngineAndGiveWayToSubmissions) {
  const auto inspections_on = [](const std::string& engine) {
    ClientAt site(100ms);
    std::deque<EagerJob> jobs;
    std::vector<EngineJob*> all;
    while (jobs.size() < 100) all.push_back(&jobs.emplace_back(site.client));
    for (const Time end = site.slow.now() + 2min; site.slow.now() < end; site.slow.answer())
      site.client.drive({.engine = engine}, all);
    EXPECT_EQ(site.slow.commands[EngineCommand::Purpose::submit], 100);
    return site.slow.commands[EngineCommand::Purpose::inspect];
  };
  EXPECT_NEAR(inspections_on("htcondor"), 20 + 120 - 100, 1);
  EXPECT_GT(inspections_on("slurm"), 500);
}

TEST(EngineClient, ManyJobsAreAllCancelledAndClearedHoweverSlowTheSite) {
  for (const Duration each : {Duration(700ms), Duration(6s), Duration(90s)}) {
    ClientAt site(each);
    SlowSite& slow = site.slow;
    std::deque<UnwantedJob> jobs;
    std::vector<EngineJob*> all;
    while (jobs.size() < 100)
      all.push_back(&jobs.emplace_back(*slow.queued.insert(std::to_string(jobs.size() + 1)).first));
    for (int commands = 0; commands < 600; ++commands) {
      site.client.drive({.engine = "slurm"}, all);
      slow.answer();
    }
    EXPECT_EQ(slow.commands[EngineCommand::Purpose::cancel], 1);
    EXPECT_EQ(std::ranges::count(jobs, EngineJob::Stage::cleared, &UnwantedJob::stage), 100) << format_duration(each);
  }
}

}  // namespace

}  // namespace allot
