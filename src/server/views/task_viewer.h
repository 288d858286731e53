#pragma once

#include <map>

#include "protocol/views.h"
#include "server/auth/caller.h"
#include "server/state/server_state.h"
#include "server/views/parameter_viewer.h"

namespace allot {

struct TaskFilter {
  std::vector<State> states;  ///< Empty for any.
  TaskIndex from = 0;
  size_t limit = 0;
  bool with_earlier_attempts = false;  ///< Each ahead of its task, and not counted towards the limit.
};

/// The tasks of one job, or some of them, as one viewer sees them.
class TaskViewer {
 public:
  /// `warnings` are those of the running tasks, by the first of each gang. Throws NotFound.
  TaskViewer(const ServerState& state, const Reference& reference, const Caller& viewer,
             std::map<TaskIndex, std::string> warnings = {});

  [[nodiscard]] const JobRecord& job() const { return job_; }
  [[nodiscard]] const JobDetails& details() const { return details_; }
  [[nodiscard]] TaskPage list(const TaskFilter& filter) const;
  /// The latest, among those tasks that have a cancellation and are in this phase.
  [[nodiscard]] std::optional<Cancellation> last_cancellation(Phase phase) const;
  /// Why running tasks are being stopped, or soon will be; empty if none is.
  [[nodiscard]] std::string threat() const;

 private:
  [[nodiscard]] TaskView view(TaskIndex index, const TaskRecord& record) const;
  [[nodiscard]] std::string warning_for(TaskIndex index) const;
  [[nodiscard]] Variables parameters_of(TaskIndex index, std::optional<AttemptId> attempt = {}) const;
  void add_holdup(TaskView& task) const;
  void add_cancellation(TaskView& task) const;
  void add_reservation(TaskView& task, const Reservation& open) const;
  void add_earlier_attempts(TaskView& latest, std::vector<TaskView>& views) const;
  void add_attempt(TaskView& task, const AttemptRecord& record) const;

  const ServerState& state_;
  JobRecord job_;
  JobDetails details_;
  bool in_full_;
  Range range_;
  RangeMap<Cancellation> cancellations_;
  std::map<TaskIndex, std::string> warnings_;
  ParameterViewer parameters_;
};

/// The cause of an end that has nothing to it but its exit code.
std::string plain_cause(int exit_code);

}  // namespace allot
