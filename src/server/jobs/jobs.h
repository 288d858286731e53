#pragma once

#include <map>
#include <memory>
#include <set>

#include "protocol/submission.h"
#include "protocol/views.h"
#include "server/admission/limit_table.h"
#include "server/auth/caller.h"
#include "server/jobs/contexts.h"
#include "server/jobs/outlines.h"
#include "server/state/server_state.h"

namespace allot {

/// The live jobs, with what the scheduler need not know of them, and the commands cancel, hold and scale. Each command
/// either succeeds or throws, and then has changed nothing.
class Jobs {
 public:
  /// What a live job's tasks take over from its submitter.
  struct Origin {
    std::shared_ptr<const SharedContext> shared;
    std::unique_ptr<const Console> console;
    bool is_outline = false;  ///< The scheduler has only that.
    bool is_queued = false;
    bool notifies = false;
  };
  /// A job as the scheduler gets it.
  struct Scheduled {
    std::shared_ptr<const Job> job;
    std::optional<size_t> work;  ///< Set if the job is only an outline.
  };

  /// Admits the stored jobs that have not ended. One that cannot be read fails.
  /// `hints` gives what nodes have to say, for a job that fits none. `objection_to_time` says why the nodes that it
  /// fits would not last long enough, or is empty.
  Jobs(ServerState& state, LimitTable& limits, std::function<Strings()> hints,
       std::function<std::string(const Job&)> objection_to_time);

  /// Rejects a reason that is not one short line of text.
  void cancel(const Caller& caller, const Reference& target, const std::string& reason);
  void cancel(const Reference& target, Cancellation cancellation = {});
  void hold(const Reference& target, bool is_held);
  void scale(const Caller& caller, JobId id, TaskIndex replicas);
  /// From now on the job outlasts its `allot run`, and needs none of its descriptors.
  void keep(JobId id);
  /// Returns whether it was known.
  bool forget_profile(const ProfileKey& key) { return state_.change().scheduler.forget(key); }

  [[nodiscard]] const Origin& origin(JobId id) const { return origins_.at(id); }
  /// A live job with its command, name and `env`.
  [[nodiscard]] std::shared_ptr<const Job> whole(JobId id) const;
  /// What `each` or `grid` gives a task of a live job. Rejects a stored line that is damaged with an InputError.
  [[nodiscard]] Invocation line_of(JobId id, TaskIndex task) const;
  /// The most that a live job's logs may hold.
  [[nodiscard]] std::optional<Bytes> log_cap(JobId id) const {
    return limits_.of(origin(id).shared->user).value_of(Limit::logs);
  }
  /// The site's document in JSON, for a live job that goes to an engine. Else it is empty.
  [[nodiscard]] std::string direct_site(JobId id) const {
    const auto found = origins_.find(id);
    return found == origins_.end() ? "" : found->second.shared->direct_site;
  }
  /// Keeps count of each user's queued jobs.
  void note_state(JobId id, State state) { note_state(origins_.at(id), state); }
  void forget(JobId id) {
    origins_.erase(id);
    last_pages_.erase(id);
  }

  /// For the pruner, which must spare them: the jobs that requests have named since the last call.
  std::set<JobId> take_named() { return std::exchange(named_, {}); }

  // For `Submitter` and `JobEditor`.

  /// The job's outline if it can have one, and else the whole job. Any thread may call it.
  Scheduled to_schedule(const Definition& definition, const std::string& user, bool is_direct,
                        const std::function<Job()>& whole);
  std::shared_ptr<SharedContext> share(SubmissionRecord record) { return contexts_.intern(std::move(record)); }
  /// Of the definition it needs only the prerequisites and the console.
  void admit(JobId id, const Scheduled& job, LifeCycle life, const Definition& definition,
             const std::shared_ptr<SharedContext>& shared, bool is_stored = false);
  /// Stores another definition of a live job, which the scheduler is about to get whole.
  void redefine(JobId id, const Definition& definition, const Job& job, bool has_new_parameters);
  /// The job is to run again, or another is to run after it.
  void note_named(JobId id) {
    if (state_.settings.keep) named_.insert(id);
  }
  LimitTable& limits() { return limits_; }
  [[nodiscard]] const LimitTable& limits() const { return limits_; }
  [[nodiscard]] std::optional<Reference> parent_in(const Variables& environment, const std::string& user) const;
  void check_room_in_queue(const std::string& user, size_t more) const;
  void check_right_to_run(const Caller& caller, const JobRecord& record, const std::string& direct_site) const;
  [[nodiscard]] bool could_ever_fit(const Job& job) const {
    return state_.scheduler.could_ever_fit(job) && !is_too_long(job);
  }
  [[nodiscard]] bool is_too_long(const Job& job) const { return !objection_to_time_(job).empty(); }
  [[nodiscard]] std::string describe_misfit(const Job& job) const;

 private:
  using SharedContexts = std::map<SubmissionId, std::shared_ptr<SharedContext>>;

  void restore(JobId id, bool has_state, SharedContexts& contexts);
  void note_state(Origin& its, State state);

  ServerState& state_;
  LimitTable& limits_;
  std::function<Strings()> hints_;
  std::function<std::string(const Job&)> objection_to_time_;
  Contexts contexts_;
  Outlines outlines_{state_.accounts};
  std::map<JobId, Origin> origins_;
  std::set<JobId> named_;
  mutable std::map<JobId, std::map<TaskIndex, Tree>> last_pages_;  // Of `each`, since tasks start in order.
  std::map<std::string, std::int64_t> queued_;                     // By user.
};

/// For a task that has been assigned, and whose job then turns out to be damaged. It can fail only by running.
Invocation step_that_fails(const InputError& damage);
/// The job with that step in place of its own.
Job job_that_fails(Job job, const InputError& damage);
/// Throws a Failure unless the caller may start direct jobs.
void check_right_to_engine(const Caller& caller);

}  // namespace allot
