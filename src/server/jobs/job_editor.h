#pragma once

#include <memory>

#include "server/jobs/jobs.h"
#include "server/state/pace.h"

namespace allot {

/// The commands that give a job other keys: `retry` and `update`. Each either succeeds or throws, and then has changed
/// nothing.
class JobEditor {
 public:
  JobEditor(ServerState& state, Jobs& jobs, Caller caller, Pace pace = {})
      : state_(state), jobs_(jobs), caller_(std::move(caller)), pace_(std::move(pace)) {}

  /// Queues again what has failed or was cancelled.
  void retry(const Reference& target, Tree changes);
  /// For a job that has not ended. It keeps its id and its place in line.
  void update(const Reference& target, ChangeRequest request);

 private:
  /// A job before and after its changes, once those have been checked as a submission's would be.
  struct Revision {
    Definition definition;
    std::shared_ptr<const Job> before;
    std::shared_ptr<Job> after;
  };

  /// How many new lines there are, if the changes have an `each`.
  using Lines = std::optional<TaskIndex>;

  void retry_now(const Reference& target, const Tree& changes, Lines lines);
  void update_now(const Reference& target, const ChangeRequest& request, Lines lines);
  Revision revise(const JobRecord& record, const Tree& changes, Lines lines, std::string_view command);
  void check_running(const JobRecord& record, const LiveJob& live, const Job& changed, const Tree& changes) const;
  [[nodiscard]] std::optional<std::vector<Prerequisite>> changed_prerequisites(JobId id, const Revision& revision,
                                                                               const Tree& changes) const;

  ServerState& state_;
  Jobs& jobs_;
  Caller caller_;
  Pace pace_;
};

}  // namespace allot
