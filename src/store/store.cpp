#include "store/store.h"

#include "store/schema.h"

namespace allot {

Store::Store(const Path& path, Reserve* reserve) : database_(path, reserve) {
  migrate(database_);
  if (const auto stored = settings.get("next_id")) next_id_ = from_tree<std::int64_t>(*stored);
}

void Store::record(const Changes& changes, Time now) {
  for (const Changes::JobUpdate& update : changes.jobs) jobs.record(update, now);
  history.record(changes);
  speeds.record(changes);
  if (changes.cell_layout) settings.set("carving", to_tree(*changes.cell_layout));
  if (std::exchange(next_id_, changes.next_id) != changes.next_id) settings.set("next_id", to_tree(next_id_));
}

void Store::give_up(JobId id, const std::string& defect, Time now) {
  jobs.give_up(id, defect, now);
  history.end_attempts(id, {.ending = Ending::stopped, .exit_code = own_failure, .started_at = now, .ended_at = now});
}

CellLayout Store::cell_layout() const { return from_tree<CellLayout>(settings.get("carving").value_or(Tree::list())); }

void Store::require_room(Bytes size) const {
  if (database_.reserve() != nullptr && !database_.reserve()->allows(size))
    fail("the server's disk is too full to store {} more, so nothing was changed", format_rough_size(size));
}

std::shared_ptr<StoreCopy> Store::begin_copy() {
  if (!copy_.expired()) fail("another backup is being made");
  auto copy = std::make_shared<StoreCopy>(database_);
  copy_ = copy;
  return copy;
}

}  // namespace allot
