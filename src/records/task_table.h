#pragma once

#include <array>

#include "model/quantity.h"
#include "model/task.h"
#include "records/range_map.h"

namespace allot {

enum class Phase : std::uint8_t {
  absent,  ///< The job has no such task.
  queued,
  resting,   ///< To be queued again, after a pause or once the rest of its gang has ended.
  assigned,  ///< Running, or prefetched.
  succeeded,
  failed,
  cancelled,
};

/// The most device memory, and the latest option, with which a task has run out of memory. It needs more next time.
struct Escalation {
  Bytes memory = 0;
  size_t option = 0;

  auto operator<=>(const Escalation&) const = default;
};

struct TaskRecord {
  Phase phase = Phase::absent;
  int attempts = 0;
  int failures = 0;  ///< Retries used; for a service, short runs in a row.
  Escalation escalation;
  int losses = 0;  ///< How often it was lost in a way that it may have caused itself.

  [[nodiscard]] TaskRecord in(Phase other) const { return {other, attempts, failures, escalation, losses}; }
  bool operator==(const TaskRecord&) const = default;
};

/// The state of each task of one job. It is run-length encoded, so an array of a million tasks takes a few entries.
///
/// A queued task is *ready* unless it is behind a gate. Gates are not part of its record, and are not stored with it.
class TaskTable {
 public:
  using Span = RangeMap<TaskRecord>::Span;
  enum class Gate : std::uint8_t {
    held,      ///< By `allot hold`.
    awaiting,  ///< For a task of another job.
  };

  void set(Range range, const TaskRecord& record);
  void set_gate(Gate gate, Range range, bool is_closed);

  [[nodiscard]] const TaskRecord& at(TaskIndex index) const { return records_.at(index); }
  [[nodiscard]] std::vector<Span> spans(Range range = every_task) const { return records_.spans(range); }
  [[nodiscard]] std::int64_t count(Phase phase) const { return counts_.at(static_cast<size_t>(phase)); }
  [[nodiscard]] std::int64_t count(Phase phase, Range range) const;
  [[nodiscard]] std::int64_t count_ready() const { return gates_ ? gates_->ready : count(Phase::queued); }
  [[nodiscard]] std::optional<TaskIndex> first_ready() const { return ready_.first_set(); }
  [[nodiscard]] bool is_ready(TaskIndex index) const { return ready_.at(index); }
  [[nodiscard]] std::vector<Range> ready() const { return ranges_in(ready_); }
  [[nodiscard]] bool is_behind(Gate gate, TaskIndex index) const { return closed(gate).at(index); }
  [[nodiscard]] std::vector<Range> behind(Gate gate) const { return ranges_in(closed(gate)); }

  // An array such as 1-9999:2 has a run for each task. These two join its runs across the absent tasks between them.
  [[nodiscard]] std::vector<Span> spans_across_gaps(Range range) const;
  /// What was set since the changes were last taken.
  [[nodiscard]] std::vector<Range> changed_across_gaps() const;

  /// What was set since the last call, as whole runs, so that the store has no more rows than there are runs. Setting
  /// these in order on the table as it was then gives it as it is now.
  std::vector<Span> take_changes();
  void forget_changes() { changed_ = std::vector<Range>(); }

 private:
  struct Gates {
    std::array<RangeMap<bool>, 2> closed;
    std::int64_t ready = 0;
  };

  [[nodiscard]] const RangeMap<bool>& closed(Gate gate) const { return gates_->closed.at(static_cast<size_t>(gate)); }
  void review_ready(Range range);
  [[nodiscard]] std::vector<Range> changed() const;

  RangeMap<TaskRecord> records_;
  RangeMap<bool> ready_;
  Boxed<Gates> gates_;
  std::vector<Range> changed_;
  std::array<std::int64_t, static_cast<size_t>(Phase::cancelled) + 1> counts_{};  // That of `absent` means nothing.
};

}  // namespace allot
