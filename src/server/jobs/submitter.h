#pragma once

#include <deque>

#include "server/admission/intake.h"
#include "server/admission/pipeline.h"
#include "server/jobs/jobs.h"
#include "server/jobs/prerequisites.h"
#include "server/state/pace.h"

namespace allot {

/// Queues the jobs of one submission: all of them or, if it throws, none. It checks them all, then stores them all, and
/// only then admits them, so that holds across a crash too, however many pieces it takes.
class Submitter {
 public:
  using TakeDocument = std::function<void(JobDocument)>;
  /// For the job of an `allot run`, which is refused if it could never fit.
  struct Run {
    Console console;
    /// Called on the loop, before any cycle can start the job.
    std::function<void(const Receipt&)> connect;
  };

  Submitter(ServerState& state, Jobs& jobs, Caller caller, std::optional<Run> run = {}, Pace pace = {})
      : state_(state), jobs_(jobs), caller_(std::move(caller)), run_(std::move(run)), pace_(std::move(pace)) {}

  /// `more_jobs` hands over, one by one, those that are not in the submission itself.
  Receipt submit(const Submission& submission, const std::function<void(const TakeDocument&)>& more_jobs = {}) &&;
  /// Refuses what `submit` would, and queues nothing. Gives each job's worst obstacle.
  std::vector<Obstacle> check(const Submission& submission,
                              const std::function<void(const TakeDocument&)>& more_jobs) &&;

 private:
  struct Unstored {
    DefinitionRow definition;
    Strings pages;  ///< Of `each`, which may take many pieces.
    size_t pages_stored = 0;
  };

  [[nodiscard]] std::optional<Console> console() const { return run_ ? std::optional(run_->console) : std::nullopt; }
  [[nodiscard]] std::optional<SubmissionId> find_earlier(const std::string& key) const;
  void check_is_whole(SubmissionId earlier) const;
  void take_in(const Submission& submission, Intake::Terms terms,
               const std::function<void(const TakeDocument&)>& more_jobs);
  [[nodiscard]] Obstacle obstacle_of(size_t position) const;
  Receipt receipt_of(SubmissionId earlier);
  Intake::Terms terms_for(const Submission& submission);
  std::optional<Prerequisite> find(const Dependency& dependency, const Job& dependent);
  void check_snapshot(const std::string& id, const Location& where);
  void add(Arrival arrival, const Location& where);
  void open(const Submission& submission);
  void store_some();
  void admit_some();
  void warn_of(const LiveJob& live);

  ServerState& state_;
  Jobs& jobs_;
  Caller caller_;
  std::optional<Run> run_;
  Pace pace_;

  std::string direct_site_;
  SubmissionId id_{};
  JobId first_{};
  std::shared_ptr<SharedContext> shared_;
  std::deque<Unstored> rows_;
  Bytes size_ = 0;  // Of all that is to be stored.
  std::vector<Jobs::Scheduled>
      checked_;  // One block, since small ones among the rows would keep their memory from being returned.
  size_t admitted_ = 0;
  Pipeline pipeline_{std::bind_front(&Submitter::find, this)};
  std::map<std::string, Prerequisite> found_;  // Whole jobs, by how they were named.
  std::set<std::string> snapshots_;            // Those that have been checked.
  size_t misfits_ = 0;
  const Job* last_timed_ = nullptr;  // The last of which it was asked whether it `is_too_long_`.
  bool is_too_long_ = false;
  Receipt receipt_;
};

}  // namespace allot
