#pragma once

#include <map>

#include "model/job.h"
#include "model/task.h"
#include "store/sqlite/database.h"

namespace allot {

/// A job's lines are submitted as edition 0. New ones get another, so they can be stored over several commits.
enum class Edition : std::int64_t {};

/// What a job's tasks got their parameters from, for its attempts with ids below `until`.
struct FormerParameters {
  AttemptId until{};
  Edition edition{};
  std::vector<Axis> grid;
};

/// The lines of each job's `each`, in pages, so that one task's are found at once. The job's document has only a
/// sample.
class ParameterStore {
 public:
  explicit ParameterStore(Database& database) : database_(database) {}

  /// Those of a job's document, ready to be stored. Any thread may call it.
  static Strings pages_of(const Tree& document);
  static Bytes size_of(const Strings& pages);
  void put(JobId job, size_t number, const std::string& page, Edition edition = {});
  /// One that the job has never had, and that does not count yet.
  Edition begin_edition(JobId job);
  /// Makes it the one that counts, and returns the one that did.
  Edition exchange_edition(JobId job, Edition edition);
  /// For when the job's `each` or `grid` is about to change. `next` is the id that the next attempt is to have.
  void keep_for_past_attempts(JobId job, AttemptId next, const std::vector<Axis>& grid);
  /// Removes a few pages, unless past attempts need them, and says whether there are more to remove.
  bool remove_some(JobId job, Edition edition);
  /// Removes the editions that nothing needs, which a crash may have left.
  void remove_spare_editions();

  /// The line of this task and those of its neighbours, by index. Empty if the job has no `each`, or they are damaged.
  [[nodiscard]] std::map<TaskIndex, Tree> page_with(JobId job, TaskIndex task, Edition edition) const;
  /// Rejects a last page that is missing or damaged with an InputError.
  [[nodiscard]] TaskIndex count(JobId job) const;
  [[nodiscard]] Edition edition_of(JobId job) const;
  /// The oldest first.
  [[nodiscard]] std::vector<FormerParameters> former(JobId job) const;

 private:
  Database& database_;
};

}  // namespace allot
