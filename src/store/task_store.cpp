#include "store/task_store.h"

namespace allot {
namespace {

const std::string select_runs =
    "SELECT first, beyond, phase, attempts, failures, outgrown_memory, outgrown_option, losses FROM task_runs ";

}  // namespace

TaskTable::Span read_run(Rows& rows) {
  TaskTable::Span run;
  auto& [range, task] = run;
  rows.read(range.first, range.end, task.phase, task.attempts, task.failures, task.escalation.memory,
            task.escalation.option, task.losses);
  return run;
}

void TaskStore::set(JobId job, const Span& span) {
  const auto& [range, task] = span;
  const std::optional<Span> head = run_at(job, range.first);
  const bool is_within_head = head && head->range.end >= range.end;
  const std::optional<Span> tail =
      is_within_head || range == Range::only(range.first) ? head : run_at(job, range.end - 1);
  if (head && head->range.first < range.first) put(job, {head->range.first, range.first}, head->value);
  if (tail && tail->range.end > range.end) put(job, {range.end, tail->range.end}, tail->value);
  if (!is_within_head && range != Range::only(range.first))
    database_.change("DELETE FROM task_runs WHERE job = ? AND first > ? AND first < ?", job, range.first, range.end);
  put(job, range, task);
}

void TaskStore::put(JobId job, Range range, const TaskRecord& task) {
  database_.change("REPLACE INTO task_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", job, range.first, range.end, task.phase,
                   task.attempts, task.failures, task.escalation.memory, task.escalation.option, task.losses);
}

std::optional<TaskStore::Span> TaskStore::run_at(JobId job, TaskIndex index) const {
  static const std::string sql = select_runs + "WHERE job = ? AND first <= ? ORDER BY first DESC LIMIT 1";
  Rows rows = database_.query(sql, job, index);
  if (!rows.next()) return std::nullopt;
  const Span run = read_run(rows);
  return run.range.end > index ? std::optional(run) : std::nullopt;
}

TaskTable TaskStore::table(JobId job) const {
  static const std::string sql = select_runs + "WHERE job = ?";
  TaskTable table;
  for (Rows rows = database_.query(sql, job); rows.next();) {
    const Span run = read_run(rows);
    table.set(run.range, run.value);
  }
  return table;
}

std::map<Phase, std::int64_t> TaskStore::count(JobId job, Range range) const {
  constexpr auto sql = R"sql(
    SELECT phase, min(beyond, ?3) - max(first, ?2) FROM task_runs WHERE job = ?1 AND first >= ?4 AND first < ?3)sql";
  const TaskIndex from = run_at(job, range.first).value_or(Span{range}).range.first;
  std::map<Phase, std::int64_t> counts;
  for (Rows rows = database_.query(sql, job, range.first, range.end, from); rows.next();) {
    const auto phase = rows.column<Phase>();
    counts[phase] += rows.column<std::int64_t>();
  }
  counts.erase(Phase::absent);
  return counts;
}

std::vector<TaskStore::Span> TaskStore::runs(JobId job, Range range, const std::vector<Phase>& phases,
                                             size_t limit) const {
  std::vector<Span> found;
  if (range.first >= range.end) return found;
  const auto is_wanted = [&](Phase phase) {
    return phases.empty() ? phase != Phase::absent : std::ranges::count(phases, phase) > 0;
  };
  if (const auto head = run_at(job, range.first); head && is_wanted(head->value.phase)) found.push_back(*head);

  const std::string later = "WHERE job = ? AND first > ? AND first < ? AND ";
  const auto add = [&](Rows rows) {
    while (rows.next()) found.push_back(read_run(rows));
  };
  if (phases.empty())
    add(database_.query(select_runs + later + "phase != 'absent' ORDER BY first LIMIT ?", job, range.first, range.end,
                        limit));
  const std::string by_phase =
      select_runs + "INDEXED BY task_runs_by_phase " + later + "first != 0 AND phase = ? ORDER BY first LIMIT ?";
  for (const Phase phase : phases) add(database_.query(by_phase, job, range.first, range.end, phase, limit));
  std::ranges::sort(found, {}, [](const Span& run) { return run.range.first; });
  found.resize(std::min(found.size(), limit));
  for (Span& run : found) run.range = {std::max(run.range.first, range.first), std::min(run.range.end, range.end)};
  return found;
}

}  // namespace allot
