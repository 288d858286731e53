// A server's pilots over hours, on a clock that only the test moves.
#include "server/sites/pilots.h"

#include "helpers.h"
#include "server/sites/pilot_cost.h"

namespace allot {
namespace {

using testing::Not;

/// A Slurm that starts and ends nothing by itself, and the time.
class ScriptedSite final : public Clock, public SiteTransport {
 public:
  [[nodiscard]] Time now() const override { return time; }
  [[nodiscard]] std::chrono::nanoseconds ticks() const override { return {}; }
  std::unique_ptr<Alarm> alarm(std::function<void()> /*ring*/) override { return std::make_unique<Mute>(); }

  [[nodiscard]] const Origin& origin() const override { return origin_; }
  std::unique_ptr<Subscription> run(const Site& /*site*/, const EngineCommand& command,
                                    std::function<void(ToolResult)> done) override {
    pending_ = [this, command, done = std::move(done)] {
      done({.output = fmt::format("allot: begin\n{}\nallot: end 0\n", execute(command))});
    };
    return std::make_unique<Subscription>();
  }
  void check_return_route(const Site& /*site*/) const override {}
  ReturnRoute open_return_route(const Site& /*site*/) override { return {"https://server"}; }
  void close_return_route(const std::string& /*site*/) override {}

  void answer() {
    if (const auto pending = std::exchange(pending_, {})) pending();
  }
  void hang_up() { pending_ = {}; }

  Time time{1000h};
  std::string complaint;                    ///< Of sbatch, if it fails.
  std::map<std::string, std::string> rows;  ///< Of squeue, by id. A pilot's number is its id.
  std::vector<Time> submissions;

 private:
  struct Mute final : Alarm {
    void set(Time /*when*/) override {}
  };

  static std::string id_of(const std::string& name) { return name.substr(name.rfind('-') + 1); }

  std::string execute(const EngineCommand& command) {
    using enum EngineCommand::Purpose;
    if (command.purpose == poll) return join(rows, "\n", [](const auto& row) { return row.first + '|' + row.second; });
    if (command.purpose == cancel) {
      for (const std::string& name : command.jobs) rows.erase(id_of(name));
    }
    if (command.purpose == find) return "allot: refused\n";
    if (command.purpose != submit) return "";
    submissions.push_back(time);
    if (!complaint.empty()) return "allot: refused\nsbatch: error: " + complaint;
    return rows.emplace(id_of(command.jobs.front()), "PENDING|Priority|0:00").first->first;
  }

  Origin origin_;
  std::function<void()> pending_;
};

class PilotsOverTime : public testing::Test {
 protected:
  /// What a crash loses.
  struct Parts {
    Parts(ScriptedSite& slurm, const Path& home)
        : store(home / "state"),
          log_files(home),
          trigger(slurm, [] {}),
          state(slurm, {scheduler, store, logs}, trigger, {}, "name"),
          pilots(state, nodes, slurm) {}

    Store store;
    LogFiles log_files;
    Logs logs{log_files, store};
    Scheduler scheduler;
    CycleTrigger trigger;
    ServerState state;
    LocalNodes local_nodes{{.no_local = true}, "host"};
    Health health{state};
    Nodes nodes{state, local_nodes, health};
    Pilots pilots;
  };

  static constexpr auto cpu_kind = "{name: cpu, cpus: 1}";
  static constexpr auto gpu_kind = "{name: gpu, cpus: 8, devices: [{vendor: nvidia, type: gpu}]}";

  void add_site(const std::string& keys, const std::string& kinds = cpu_kind) {
    server->pilots.add_sites(
        {document_of("{name: s, engine: slurm, declared: true, nodes: [" + kinds + "], " + keys + "}")});
  }

  JobId submit(std::string_view yaml = "{cpus: 1}") {
    const JobId id{++jobs_};
    server->scheduler.admit(id, {std::make_shared<Job>(owned_by(user_name(), job_of(yaml))), slurm.time});
    return id;
  }

  void pass(Duration time) {
    for (const Time end = slurm.time + time; slurm.time < end; slurm.time += 1s) {
      slurm.answer();
      server->scheduler.schedule(slurm.time);
      server->pilots.decide(true);
      server->pilots.act();
      server->nodes.tidy();
    }
  }

  /// Jobs are not stored here, so the test submits them again.
  void restart() {
    server->store.commit();
    slurm.hang_up();
    server = nullptr;
    server = std::make_unique<Parts>(slurm, home_.path());
  }

  AgentIdentity identity_of(int pilot) { return server->pilots.identity_for({.pilot = PilotId{pilot}}); }
  bool greet(const AgentIdentity& identity, Duration time_left = 59min) {
    return server->nodes.join({.name = "n", .agent = "a", .time_left = time_left}, identity, 1).has_value();
  }
  void start(int pilot) {
    slurm.rows[std::to_string(pilot)] = "RUNNING|None";
    ASSERT_TRUE(greet(identity_of(pilot)));
  }

  [[nodiscard]] SiteView site() const { return server->pilots.list(0).sites.at(0); }
  /// "KIND STATE" of each pilot.
  [[nodiscard]] Strings pilots() const {
    Strings all;
    for (const PilotView& pilot : server->pilots.list(100).pilots) all.push_back(pilot.kind + ' ' + pilot.state);
    return all;
  }

 private:
  Scratch home_;
  std::int64_t jobs_ = 0;

 protected:
  ScriptedSite slurm;
  std::unique_ptr<Parts> server = std::make_unique<Parts>(slurm, home_.path());
};

TEST_F(PilotsOverTime, AnOutageOrASubmitLimitIsNoRefusal) {
  add_site("max_pilots: 1");
  const JobId job = submit();
  for (const auto* complaint :
       {"Unable to contact slurm controller (connect failure)", "QOSMaxSubmitJobPerUserLimit"}) {
    slurm.complaint = complaint;
    slurm.submissions.clear();
    pass(20min);
    EXPECT_THAT(server->pilots.explain(job), HasSubstr(complaint));
    EXPECT_THAT(pilots(), ElementsAre("cpu requested"));
    EXPECT_LE(slurm.submissions.size(), 40);
  }
  slurm.complaint.clear();
  pass(1min);
  EXPECT_THAT(pilots(), ElementsAre("cpu queued"));
  EXPECT_EQ(site().state, "active");
}

TEST_F(PilotsOverTime, OneThatNeverReachedTheEngineIsWithdrawnAndCostsNothing) {
  add_site("max_pilots: 1");
  slurm.complaint = "Socket timed out on send/recv operation";
  const JobId job = submit();
  pass(20min);
  server->scheduler.cancel(job);
  pass(5s);
  EXPECT_THAT(pilots(), ElementsAre("cpu ended"));
  EXPECT_EQ(site().node_hours.asked, 0);
}

TEST_F(PilotsOverTime, APauseIsStoredAndEndsByItselfAfterEverLonger) {
  add_site("max_pilots: 4");
  slurm.complaint = "Invalid account";
  submit("{cpus: 1, array: 0-9}");
  pass(30s);
  restart();
  const JobId job = submit("{cpus: 1, array: 0-9}");
  pass(5s);
  EXPECT_EQ(site().state, "paused");
  EXPECT_THAT(server->pilots.explain(job), AllOf(HasSubstr("the next is tried in"), HasSubstr("Invalid account")));

  pass(4h);
  std::vector<std::int64_t> minutes;
  for (size_t i = 3; i < slurm.submissions.size(); ++i)
    minutes.push_back((slurm.submissions[i] - slurm.submissions[i - 1]) / 1min);
  EXPECT_THAT(minutes, ElementsAre(1, 2, 4, 8, 16, 32, 60, 60));

  slurm.complaint.clear();
  pass(1h);
  ASSERT_EQ(slurm.rows.size(), 1);
  start(std::stoi(slurm.rows.begin()->first));
  pass(1s);
  server->nodes.note_use(server->nodes.members().begin()->first);
  pass(10s);
  EXPECT_EQ(site().state, "active");
  EXPECT_EQ(slurm.rows.size(), 4);
}

TEST_F(PilotsOverTime, ABudgetIsNeverExceededThoughAllRunToTheirLimits) {
  add_site("time: 1h, budget: 2.5");
  submit("{cpus: 1, array: 0-9}");
  pass(1min);
  EXPECT_THAT(pilots(), ElementsAre("cpu queued", "cpu queued"));

  slurm.rows["1"] = "COMPLETED|None|30:00";
  pass(1min);
  EXPECT_THAT(pilots(), ElementsAre("cpu ended", "cpu queued", "cpu queued"));

  slurm.rows["2"] = "TIMEOUT|TimeLimit|1:00:00";
  slurm.rows["3"] = "COMPLETED|None|15:00";
  pass(1min);
  restart();
  const JobId job = submit();
  pass(2h);
  EXPECT_EQ(pilots().size(), 3);
  EXPECT_EQ(site().state, "spent");
  EXPECT_EQ(site().node_hours.asked, 3);
  EXPECT_EQ(site().node_hours.held, 1.75);
  EXPECT_THAT(server->pilots.explain(job), HasSubstr("1.75 of its budget of 2.5 node-hours are spent"));

  add_site("time: 1h, budget: 3h");
  pass(1min);
  EXPECT_EQ(pilots().size(), 4);
  EXPECT_THAT(refusal([&] { add_site("time: 4h, budget: 3"); }), HasSubstr("less than one pilot of kind cpu asks for"));
}

TEST_F(PilotsOverTime, AReplacementIsQueuedAsLongBeforeTheEndAsThePilotHadToWait) {
  add_site("time: 1h, max_pilots: 1");
  submit("{cpus: 1}");
  pass(10min);
  start(1);
  pass(48min);
  EXPECT_THAT(pilots(), ElementsAre("cpu running"));
  pass(2min);
  EXPECT_THAT(pilots(), ElementsAre("cpu running", "cpu queued"));

  start(2);  // Early, so it has to stay for longer than `idle`.
  pass(8min);
  EXPECT_THAT(pilots(), ElementsAre("cpu running", "cpu running"));
}

TEST_F(PilotsOverTime, OnlyWorkThatWouldBeLeftGetsAReplacement) {
  add_site("time: 1h, max_pilots: 1", "{name: cpu, cpus: 1, devices: [{vendor: nvidia, type: gpu}]}");
  submit("{cpus: 1, time: 58m}");
  pass(10min);
  start(1);
  pass(55min);
  EXPECT_THAT(pilots(), ElementsAre("cpu running"));
  submit("{cpus: 1, time: 10m}");
  pass(5s);
  EXPECT_THAT(pilots(), ElementsAre("cpu running", "cpu queued"));
}

TEST_F(PilotsOverTime, WorkWithoutDevicesGetsAGpuNodeOnlyIfNoOtherCouldRunIt) {
  add_site("max_pilots: 4", fmt::format("{}, {{name: cpu, cpus: 2, max_pilots: 1}}", gpu_kind));
  const JobId fallbacks = submit("{devices: 'gpu, model == B200 else none', cpus: 1, array: 0-99}");
  pass(1min);
  EXPECT_THAT(pilots(), ElementsAre("cpu queued"));
  server->scheduler.cancel(fallbacks);
  submit("{cpus: 8}");
  pass(1min);
  EXPECT_THAT(pilots(), ElementsAre("cpu ended", "gpu queued"));
}

TEST_F(PilotsOverTime, ATimeIsTooLongOnlyIfNothingThatLastsCouldRunIt) {
  add_site("time: 1h", gpu_kind);
  const auto objection = [&](std::string_view yaml) {
    return server->pilots.objection_to_time(owned_by(user_name(), job_of(yaml)));
  };
  EXPECT_EQ(objection("{time: 2h}"), "its time is longer than the 58m50s that a pilot on s can give a task");
  EXPECT_EQ(objection("{time: 58m50s}"), "");
  EXPECT_EQ(objection("{options: [{devices: gpu, time: 2h}, {devices: none}]}"), "");
  server->scheduler.put_node({.name = "own", .cpus = one_whole});
  EXPECT_EQ(objection("{time: 2h}"), "");
  EXPECT_THAT(objection("{time: 2h, devices: gpu}"), Not(IsEmpty()));
  EXPECT_EQ(server->pilots.explain(submit("{time: 2h}")), "");
  EXPECT_THAT(server->pilots.explain(submit("{time: 2h, devices: gpu}")), HasSubstr("its time is longer"));
}

TEST_F(PilotsOverTime, AnAgentWhosePilotEndsJustBeforeItsHelloIsTurnedAway) {
  add_site("max_pilots: 1");
  submit();
  pass(1min);
  const AgentIdentity identity = identity_of(1);
  slurm.rows.erase("1");
  pass(1min);
  EXPECT_FALSE(greet(identity));
  EXPECT_THAT(server->nodes.members(), IsEmpty());
}

TEST(PilotCost, TasksThatOverlapOnANodeCountOnce) {
  const Time start{1000h};
  PilotRecord pilot{.engine_id = "1", .nodes = 2, .time = 4h, .started_at = start};
  count_busy(pilot, "a", start, start + 30min);
  count_busy(pilot, "a", start + 10min, start + 1h);
  count_busy(pilot, "a", start + 20min, start + 50min);
  count_busy(pilot, "a", start + 90min, start + 2h);
  count_busy(pilot, "b", start, start + 1h);
  const auto [asked, held, used] = in_hours(cost_of(pilot, start + 3h));
  EXPECT_THAT(std::vector({asked, held, used}), ElementsAre(8, 6, 2.5));
  EXPECT_EQ(cost_of(pilot, start + 100h).held, 8h);
}

}  // namespace
}  // namespace allot
