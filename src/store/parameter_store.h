#pragma once

#include <map>

#include "store/sqlite/database.h"

namespace allot {

/// The lines of each job's `each`, in pages, so that one task's are found at once. The job's document has only a
/// sample.
class ParameterStore {
 public:
  explicit ParameterStore(Database& database) : database_(database) {}

  /// Those of a job's document, ready to be stored. Any thread may call it.
  static Strings pages_of(const Tree& document);
  void put(JobId job, size_t number, const std::string& page);
  void remove(JobId job) { database_.change("DELETE FROM parameters WHERE job = ?", job); }

  /// The line of this task and those of its neighbours, by index. Empty if the job has no `each`, or they are damaged.
  [[nodiscard]] std::map<TaskIndex, Tree> page_with(JobId job, TaskIndex task) const;
  /// Rejects a last page that is missing or damaged with an InputError.
  [[nodiscard]] TaskIndex count(JobId job) const;

 private:
  Database& database_;
};

}  // namespace allot
