#include "server/jobs/new_lines.h"

#include <algorithm>

#include "os/host.h"
#include "server/state/lookup.h"
#include "spec/sweeps/sample.h"
#include "spec/sweeps/task_list.h"

namespace allot {
namespace {

void store_edition(ServerState& state, const Pace& pace, JobId id, Edition edition, const Strings& pages) {
  for (size_t stored = 0; stored < pages.size();) {
    pace.on_loop([&] {
      for (size_t bytes = 0; stored < pages.size() && bytes < Pace::bytes_stored_at_once;
           bytes += pages[stored++].size())
        state.change().store.parameters.put(id, stored, pages[stored], edition);
    });
  }
}

void remove_edition(ServerState& state, const Pace& pace, JobId id, Edition edition) {
  for (bool has_more = true; has_more;)
    pace.on_loop([&] { has_more = state.change().store.parameters.remove_some(id, edition); });
}

}  // namespace

void change_with_lines(ServerState& state, const Pace& pace, JobId id, Tree& changes,
                       const std::function<void(std::optional<TaskIndex>)>& change) {
  if (std::ranges::count(changes.entries(), "each", &Tree::key) == 0) return pace.on_loop([&] { change({}); });

  pace.on_loop([&] { look_up(state, {id}); });
  // What is no list is refused with the rest of the job.
  const Tree* each = changes.find("each");
  const TaskIndex lines = each != nullptr && each->is_list() ? std::ssize(each->items()) : 0;
  if (lines > 0) std::ranges::for_each(each->items(), read_line);
  const Strings pages = lines > 0 ? ParameterStore::pages_of(changes) : Strings{};
  const Bytes size = ParameterStore::size_of(pages);
  if (lines > 0) cut_to_sample(changes);
  if (std::cmp_greater(size, Pace::large_text)) return_free_memory();

  Edition spare{};
  pace.on_loop([&] {
    state.store.require_room(size);
    spare = state.change().store.parameters.begin_edition(id);
  });
  store_edition(state, pace, id, spare, pages);
  try {
    pace.on_loop([&] {
      change(lines);
      spare = state.change().store.parameters.exchange_edition(id, spare);
    });
  } catch (const std::runtime_error&) {
    remove_edition(state, pace, id, spare);
    throw;
  }
  remove_edition(state, pace, id, spare);
}

}  // namespace allot
