#pragma once

#include "records/task_table.h"
#include "store/sqlite/database.h"

namespace allot {

// These names are stored: add to them, never rename.
BOOST_DESCRIBE_ENUM(Phase, absent, queued, resting, assigned, succeeded, failed, cancelled)

/// The states of jobs' tasks, run-length encoded. Runs never overlap, so a question costs only as much as its answer.
class TaskStore {
 public:
  using Span = TaskTable::Span;

  explicit TaskStore(Database& database) : database_(database) {}

  void set(JobId job, const Span& span);

  [[nodiscard]] TaskTable table(JobId job) const;
  /// It takes time in proportion to the range.
  [[nodiscard]] std::map<Phase, std::int64_t> count(JobId job, Range range) const;
  /// The first runs within `range`, cut to it, of tasks in one of these phases, or without phases in any.
  [[nodiscard]] std::vector<Span> runs(JobId job, Range range, const std::vector<Phase>& phases, size_t limit) const;
  [[nodiscard]] bool has(JobId job, Range range, const std::vector<Phase>& phases) const {
    return !runs(job, range, phases, 1).empty();
  }

 private:
  [[nodiscard]] std::optional<Span> run_at(JobId job, TaskIndex index) const;
  void put(JobId job, Range range, const TaskRecord& task);

  Database& database_;
};

/// Reads the columns from `first` to `losses`.
TaskTable::Span read_run(Rows& rows);

}  // namespace allot
