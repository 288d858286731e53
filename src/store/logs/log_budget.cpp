#include "store/logs/log_budget.h"

#include <algorithm>

namespace allot {
namespace {

Bytes floor_of(const Space& space) { return std::min(space.capacity / 32, 16 * mebibyte); }

/// A user who has had most of the room still gets the short logs of further jobs, while that leaves enough for others.
bool has_had_share(const LogUsage& usage, Bytes of_user, const Space& space) {
  constexpr Bytes short_log = 64 * Bytes{1024};
  const Bytes room = space.available - floor_of(space);
  if (usage.in_shortage > space.available / 2) return true;
  return of_user > std::max(2 * room, floor_of(space) / 8) && (usage.in_shortage > short_log || room < floor_of(space));
}

}  // namespace

bool is_nearly_full(const Space& space) { return space.available < std::min(space.capacity / 4, 1024 * mebibyte); }

std::optional<LogRefusal> admit_output(LogUsage& usage, Bytes of_user_in_shortage, const std::optional<Space>& space,
                                       std::optional<Bytes> cap) {
  using Cause = LogRefusal::Cause;
  if (cap && usage.size >= *cap)
    return LogRefusal{Cause::cap, "the job's logs have reached the limit --logs " + format_size(*cap)};
  if (!space || !is_nearly_full(*space)) {
    usage = {.size = usage.size};
    return std::nullopt;
  }
  // Beside a disk that something else has filled, the least output would look like too much.
  const bool is_full = space->available < floor_of(*space);
  if (!is_full && has_had_share(usage, of_user_in_shortage, *space)) usage.has_had_share = true;
  if (usage.has_had_share)
    return LogRefusal{Cause::share, "the server's disk is nearly full, and the job has had its share of the rest"};
  if (is_full) return LogRefusal{Cause::disk, "the server's disk is full"};
  return std::nullopt;
}

Bytes measuring_interval(const std::optional<Space>& space) {
  // More often near the floor, so that a flood is cut before it gets there.
  return space ? std::clamp<Bytes>((space->available - floor_of(*space)) / 8, 0, mebibyte) : mebibyte;
}

}  // namespace allot
