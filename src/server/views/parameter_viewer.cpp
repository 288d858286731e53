#include "server/views/parameter_viewer.h"

#include <algorithm>

#include "model/sweep.h"
#include "spec/sweeps/task_list.h"

namespace allot {

ParameterViewer::ParameterViewer(const ParameterStore& store, JobId job, std::vector<Axis> grid)
    : store_(store), job_(job), sources_(store.former(job)) {
  sources_.push_back({AttemptId{std::numeric_limits<std::int64_t>::max()}, store.edition_of(job), std::move(grid)});
}

Variables ParameterViewer::of(TaskIndex task, std::optional<AttemptId> attempt) const {
  const auto& [until, edition, grid] =
      attempt ? *std::ranges::upper_bound(sources_, *attempt, {}, &FormerParameters::until) : sources_.back();
  if (!grid.empty()) return point_of(grid, task);
  const auto [entry, is_new] = pages_.try_emplace(edition);
  std::map<TaskIndex, Tree>& page = entry->second;
  if (is_new || (!page.empty() && !page.contains(task))) page = store_.page_with(job_, task, edition);
  const auto line = page.find(task);
  return line == page.end() ? Variables{} : parameters_in(line->second);
}

}  // namespace allot
