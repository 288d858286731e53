#include "records/task_table.h"

#include <algorithm>

namespace allot {

void TaskTable::set(Range range, const TaskRecord& record) {
  if (range.first >= range.end) return;
  records_.for_each(range, [&](Range part, const TaskRecord& old) {
    counts_.at(static_cast<size_t>(old.phase)) -= part.end - part.first;
    counts_.at(static_cast<size_t>(record.phase)) += part.end - part.first;
  });
  records_.set(range, record);
  gates_ ? review_ready(range) : ready_.set(range, record.phase == Phase::queued);
  changed_.push_back(range);
}

void TaskTable::set_gate(Gate gate, Range range, bool is_closed) {
  if (!gates_ && !is_closed) return;
  if (!gates_) gates_.change().ready = count(Phase::queued);
  gates_.change().closed.at(static_cast<size_t>(gate)).set(range, is_closed);
  review_ready(range);
}

void TaskTable::review_ready(Range range) {
  Gates& gates = gates_.change();
  const auto count_ready = [&] {
    std::int64_t total = 0;
    ready_.for_each(range, [&](Range part, bool is_ready) { total += is_ready ? part.end - part.first : 0; });
    return total;
  };
  gates.ready -= count_ready();
  ready_.set(range, false);
  const auto& [held, awaiting] = gates.closed;
  for (const Range unheld : ranges_in(held, range, false)) {
    for (const Range open : ranges_in(awaiting, unheld, false)) {
      records_.for_each(open, [&](Range part, const TaskRecord& record) {
        if (record.phase == Phase::queued) ready_.set(part, true);
      });
    }
  }
  gates.ready += count_ready();
}

std::int64_t TaskTable::count(Phase phase, Range range) const {
  if (range == every_task) return count(phase);
  std::int64_t total = 0;
  records_.for_each(
      range, [&](Range part, const TaskRecord& record) { total += record.phase == phase ? part.end - part.first : 0; });
  return total;
}

std::vector<TaskTable::Span> TaskTable::spans_across_gaps(Range range) const {
  std::vector<Span> joined;
  records_.for_each(range, [&](Range part, const TaskRecord& record) {
    if (record.phase == Phase::absent) return;
    if (joined.empty() || joined.back().value != record) joined.push_back({part, record});
    joined.back().range.end = part.end;
  });
  return joined;
}

std::vector<Range> TaskTable::changed_across_gaps() const {
  std::vector<Range> joined;
  for (const Range range : changed()) {
    const TaskIndex gap = joined.empty() ? range.first : joined.back().end;
    if (gap == range.first || at(gap).phase != Phase::absent || records_.run_around(gap).end < range.first)
      joined.push_back(range);
    joined.back().end = range.end;
  }
  return joined;
}

std::vector<Range> TaskTable::changed() const {
  std::vector<Range> sorted = changed_;
  std::ranges::sort(sorted, {}, &Range::first);
  std::vector<Range> merged;
  for (const Range range : sorted) {
    if (merged.empty() || merged.back().end < range.first) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  return merged;
}

std::vector<TaskTable::Span> TaskTable::take_changes() {
  std::vector<Span> changes;
  for (const Range range : changed()) {
    records_.for_each(range, [&](Range part, const TaskRecord& record) {
      if (!changes.empty() && changes.back().range.end >= part.end) return;
      changes.push_back({record.phase == Phase::absent ? part : records_.run_around(part.first), record});
    });
  }
  forget_changes();
  return changes;
}

}  // namespace allot
