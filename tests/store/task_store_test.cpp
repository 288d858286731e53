#include <random>

#include "helpers.h"
#include "store/store.h"

namespace allot {
namespace {

using Phases = std::vector<Phase>;

/// One entry for each task in the runs, but for absent ones.
std::map<TaskIndex, TaskRecord> spread(const std::vector<TaskTable::Span>& runs) {
  std::map<TaskIndex, TaskRecord> tasks;
  for (const auto& [range, task] : runs) {
    for (TaskIndex index = range.first; index < range.end && task.phase != Phase::absent; ++index)
      EXPECT_TRUE(tasks.emplace(index, task).second);
  }
  return tasks;
}

TEST(TaskStore, AgreesWithATableAndWithAPlainMap) {
  const Scratch scratch;
  Store store(scratch.path() / "state");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  const auto any_range = [&] {
    const auto first = static_cast<TaskIndex>(random() % 12);
    return Range{first, first + 1 + static_cast<TaskIndex>(random() % 6)};
  };
  const auto any_phase = [&] { return static_cast<Phase>(random() % 7); };
  for (JobId job{1}; job < JobId{40}; job = job + 1) {
    TaskTable table;
    std::map<TaskIndex, TaskRecord> model;
    for (int step = 0; step < 15; ++step) {
      const TaskTable::Span change{any_range(), {any_phase()}};
      table.set(change.range, change.value);
      for (const TaskTable::Span& span : table.take_changes()) store.tasks.set(job, span);
      for (TaskIndex index = change.range.first; index < change.range.end; ++index) model[index] = change.value;
      std::erase_if(model, [](const auto& entry) { return entry.second.phase == Phase::absent; });
      ASSERT_EQ(spread(table.spans()), model);
      ASSERT_EQ(spread(store.tasks.table(job).spans()), model);

      const Range range = any_range();
      const Phases phases = step % 2 == 0 ? Phases{} : Phases{Phase::failed, Phase::queued};
      auto expected = model;
      std::erase_if(expected, [&](const auto& entry) {
        return entry.first < range.first || entry.first >= range.end ||
               (!phases.empty() && std::ranges::count(phases, entry.second.phase) == 0);
      });
      ASSERT_EQ(spread(store.tasks.runs(job, range, phases, 100)), expected);
      const auto first = store.tasks.runs(job, range, phases, 1);
      ASSERT_EQ(first.empty() ? -1 : first.front().range.first, expected.empty() ? -1 : expected.begin()->first);
    }
  }
}

TEST(TaskStore, TasksThatEndAlikeShareARowThoughTheyEndOneByOne) {
  const Scratch scratch;
  Store store(scratch.path() / "state");
  TaskTable table;
  table.set({0, 100}, {Phase::queued});
  for (TaskIndex task = 0; task < 100; ++task) {
    for (const Phase phase : {Phase::assigned, task == 40 ? Phase::failed : Phase::succeeded}) {
      table.set(Range::only(task), {phase, 1});
      for (const TaskTable::Span& span : table.take_changes()) store.tasks.set(JobId{1}, span);
    }
  }
  EXPECT_EQ(store.tasks.runs(JobId{1}, every_task, {}, 100).size(), 3);
}

}  // namespace
}  // namespace allot
