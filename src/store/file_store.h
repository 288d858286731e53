#pragma once

#include "protocol/files.h"
#include "store/sqlite/database.h"

namespace allot {

/// Which manifests are jobs' inputs and outputs. The files themselves are kept beside the store.
class FileStore {
 public:
  explicit FileStore(Database& database) : database_(database) {}

  void add_snapshot(const std::string& user, const std::string& manifest, Time kept_until);
  /// For a job that is defined. From now on the snapshot lasts as long as its jobs.
  void put_inputs(JobId job, const std::string& manifest);
  /// In place of the task's earlier ones.
  void put_outputs(JobId job, const std::string& user, const TaskOutputs& outputs);
  void remove_unused_snapshots(Time now);

  [[nodiscard]] bool has_snapshot(const std::string& user, const std::string& manifest) const;
  /// By task.
  [[nodiscard]] std::vector<TaskOutputs> outputs(JobId job, Range tasks, size_t limit) const;
  /// The next few that the user still needs, in order.
  [[nodiscard]] Strings manifests_of(const std::string& user, const std::string& after, size_t limit) const;

 private:
  Database& database_;
};

}  // namespace allot
