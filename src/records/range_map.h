#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <vector>

#include "model/boxed.h"
#include "model/job.h"

namespace allot {

/// A value for every task index, run-length encoded. Indices start out as `Value{}`.
template <class Value>
class RangeMap {
 public:
  struct Span {
    Range range;
    Value value;
  };

  [[nodiscard]] const Value& at(TaskIndex index) const {
    static const Value unset{};
    if (runs_) return run_at(index)->second;
    return index >= only_.range.first && index < only_.range.end ? only_.value : unset;
  }

  void set(Range range, const Value& value) {
    if (range.first >= range.end) return;
    const bool hides_only =
        only_.value == Value{} || (range.first <= only_.range.first && range.end >= only_.range.end);
    if (!runs_ && hides_only) return void(only_ = {range, value});
    if (!runs_) {
      runs_.change()[0] = {};
      set(only_.range, only_.value);
    }
    auto& runs = runs_.change();
    const auto beyond = runs.upper_bound(range.end);
    const Value after = std::prev(beyond)->second;
    while (beyond != runs.begin() && std::prev(beyond)->first >= range.first) runs.erase(std::prev(beyond));
    if (beyond == runs.begin() || std::prev(beyond)->second != value) runs.emplace_hint(beyond, range.first, value);
    if (after != value) runs.emplace_hint(beyond, range.end, after);
  }

  /// Calls `visit` with the range and value of each run within `range`, cut to it.
  void for_each(Range range, const auto& visit) const {
    const auto add = [&](TaskIndex first, TaskIndex end, const Value& value) {
      const Range part{std::max(range.first, first), std::min(range.end, end)};
      if (part.first < part.end) visit(part, value);
    };
    if (runs_) {
      for (auto next = run_at(range.first); next != runs_->end() && next->first < range.end;) {
        const auto& [first, value] = *next++;
        add(first, next == runs_->end() ? range.end : next->first, value);
      }
    } else if (only_.value == Value{}) {
      add(range.first, range.end, {});
    } else {
      add(range.first, only_.range.first, {});
      add(only_.range.first, only_.range.end, only_.value);
      add(only_.range.end, range.end, {});
    }
  }

  [[nodiscard]] std::vector<Span> spans(Range range) const {
    std::vector<Span> found;
    for_each(range, [&](Range part, const Value& value) { found.push_back({part, value}); });
    return found;
  }

  /// The whole run that an index is in.
  [[nodiscard]] Range run_around(TaskIndex index) const {
    if (runs_) {
      const auto next = runs_->upper_bound(index);
      return {std::prev(next)->first, next == runs_->end() ? every_task.end : next->first};
    }
    if (only_.value == Value{}) return every_task;
    if (index < only_.range.first) return {0, only_.range.first};
    return index < only_.range.end ? only_.range : Range{only_.range.end, every_task.end};
  }

  /// The lowest index whose value is not the default.
  [[nodiscard]] std::optional<TaskIndex> first_set() const {
    if (!runs_) return only_.value == Value{} ? std::nullopt : std::optional(only_.range.first);
    const auto run = std::ranges::find_if(*runs_, [](const auto& entry) { return entry.second != Value{}; });
    return run == runs_->end() ? std::nullopt : std::optional(run->first);
  }

 private:
  [[nodiscard]] auto run_at(TaskIndex index) const { return std::prev(runs_->upper_bound(index)); }

  // Most jobs never have more than one run, and then need no map.
  Span only_{};
  Boxed<std::map<TaskIndex, Value>> runs_;  // Each lasts until the next.
};

/// Those that are set, or else those that are not.
inline std::vector<Range> ranges_in(const RangeMap<bool>& map, Range within = every_task, bool wanted = true) {
  std::vector<Range> ranges;
  map.for_each(within, [&](Range range, bool is_set) {
    if (is_set == wanted) ranges.push_back(range);
  });
  return ranges;
}

}  // namespace allot
