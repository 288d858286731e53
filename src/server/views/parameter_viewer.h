#pragma once

#include "store/parameter_store.h"

namespace allot {

/// The parameters of one job's tasks, from its `grid` or `each`. It is quickest for tasks in order.
class ParameterViewer {
 public:
  ParameterViewer(const ParameterStore& store, JobId job, std::vector<Axis> grid);

  /// Those that this attempt had, or without one, those that the task would get now.
  [[nodiscard]] Variables of(TaskIndex task, std::optional<AttemptId> attempt = {}) const;

 private:
  const ParameterStore& store_;
  JobId job_;
  std::vector<FormerParameters> sources_;                       // The present one is last.
  mutable std::map<Edition, std::map<TaskIndex, Tree>> pages_;  // The one that was read last.
};

}  // namespace allot
