#pragma once

#include "server/auth/sessions.h"
#include "server/cycle.h"
#include "server/idle_limit.h"
#include "server/jobs/notifier.h"
#include "server/retention/job_pruner.h"

namespace allot {

/// Owns the server's parts, and decides when it is ready, paused, stopping or idle. It knows the world only through its
/// clock, its store, its links and a `SiteTransport`, so the simulation runs this very class.
class Server {
 public:
  struct Terms {
    Settings settings;
    std::optional<Duration> idle;  ///< Leave after this long with nothing to do.
    bool paused = false;           ///< Start nothing until someone asks for work to be done.
  };

  enum class Departure : std::uint8_t {
    idle,
    stopped,     ///< Every task has ended.
    restarting,  ///< Tasks run on, for the next server.
  };

  struct Hooks {
    std::function<void()> ready;  ///< All local nodes have joined.
    std::function<void()> resumed;
    std::function<void(Departure)> leave;
    RunNotification notify;
    std::function<void()> pruned = [] {};  ///< Old jobs have been removed.
  };

  Server(Clock& clock, Store& store, Logs& logs, LocalNodes& local_nodes, SiteTransport& transport, const Terms& terms,
         Hooks hooks);

  /// Runs the cycle now, so that what has changed is on disk.
  void run_cycle();
  /// The same, if anything has happened since the last.
  void catch_up();
  /// A client asked for something, so this is no time to leave.
  void note_use();
  void resume();
  /// Ends and requeues every task, ends the pilots, calls `done`, and leaves.
  void stop(std::function<void()> done = {});
  /// Ends these callers' sessions, event streams, waits, visits and attached runs.
  void expel(const std::function<bool(const Caller&)>& which);
  void step_aside() { leave(Departure::restarting); }

  /// The server is not idle while a request is under way.
  void count_errands(int more);
  std::shared_ptr<StoreCopy> begin_backup() { return store_.begin_copy(); }

  ServerState& state() { return state_; }
  [[nodiscard]] const JobViews& job_views() const { return job_views_; }
  LimitTable& limits() { return limits_; }
  Jobs& jobs() { return jobs_; }
  Health& health() { return health_; }
  Nodes& nodes() { return nodes_; }
  Agents& agents() { return agents_; }
  Attachments& attachments() { return attachments_; }
  Pilots& pilots() { return pilots_; }
  Waiters& waiters() { return waiters_; }
  Events& events() { return events_; }
  Sessions& sessions() { return sessions_; }
  [[nodiscard]] const Statistics& statistics() const { return statistics_; }
  [[nodiscard]] const Trends& trends() const { return trends_; }
  [[nodiscard]] ServerStatus status() const;
  [[nodiscard]] bool is_cycle_due() const { return trigger_.is_marked(); }

 private:
  void leave(Departure why);
  void prepare_for_run();
  [[nodiscard]] bool has_work() const;
  [[nodiscard]] std::string reason_to_pause() const;
  [[nodiscard]] bool may_leave();

  Hooks hooks_;
  std::optional<Duration> idle_time_;
  bool paused_;
  bool ready_ = false;
  bool stopping_ = false;
  Time leave_by_ = never;  // Once it is stopping, and its tasks have ended.
  int errands_ = 0;
  bool had_work_ = true;
  std::vector<std::function<void()>> when_stopped_;

  Store& store_;
  Scheduler scheduler_;
  CycleTrigger trigger_;
  ServerState state_;
  LimitTable limits_{state_};
  Jobs jobs_;
  JobViews job_views_;
  Health health_;
  Nodes nodes_;
  Agents agents_;
  Attachments attachments_;
  IdleLimit idle_limit_{{state_, limits_, jobs_, health_, agents_, attachments_}};
  Waiters waiters_;
  Notifier notifier_{state_, jobs_, job_views_, hooks_.notify};
  Pilots pilots_;
  DirectJobs direct_jobs_;
  Events events_{state_.clock, [this] { note_use(); }};
  Sessions sessions_;
  Trends trends_{state_.clock, store_.trends, [this] { trigger_.run_by(at_once); }};
  Statistics statistics_{state_, nodes_, health_, trends_};
  JobPruner pruner_{state_, jobs_, hooks_.pruned};
  Cycle cycle_;
  std::unique_ptr<Alarm> returns_;  // Ends the wait for the last server's agents.
  std::unique_ptr<Alarm> idle_;
};

}  // namespace allot
