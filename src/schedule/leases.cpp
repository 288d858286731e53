// Leases keep a seat busy between short tasks, with no round trip to the server and no flush.
#include <algorithm>

#include "schedule/place.h"
#include "schedule/scheduler.h"

namespace allot {
namespace {

constexpr size_t longest_lease = 64;

/// Ports are found anew for each attempt, a service's tasks are not meant to end, and escalated ones need other seats.
bool can_be_leased(const Job& job) { return !job.service && job.ports.empty() && !job.escalate; }

size_t best_option(const LiveJob& live) {
  return std::ranges::find_if(live.shapes, &Shape::possible) - live.shapes.begin();
}

}  // namespace

void Scheduler::tend_leases(Time now) {
  lease_deadline_ = never;
  for (auto id = brisk_.begin(); id != brisk_.end();) {
    LiveJob& live = jobs_.at(*id);
    const bool better_spread = has_idle_seat(live, now);
    bool in_use = false;
    for (const ReservationId each : live.reservations) {
      Reservation& reservation = reservations_.at(each);
      if (reservation.revoking) {
        in_use = true;
      } else if (!better_spread && may_lease(live, reservation, now)) {
        lengthen_lease(live, reservation);
        lease_deadline_ = std::min(lease_deadline_, reservation.since + short_task);
        in_use = true;
      } else if (reservation.leased() > 0) {
        reservation.revoking = in_use = true;
        changes_.revocations.push_back({reservation.seat.node, each});
      }
    }
    id = in_use ? std::next(id) : brisk_.erase(id);
  }
  requeue_stale(now);
}

/// Tops it up once half is used, and leaves most of what is queued for other seats.
void Scheduler::lengthen_lease(LiveJob& live, Reservation& reservation) {
  if (reservation.leased() > longest_lease / 2) return;
  const auto queued = static_cast<size_t>(live.life.tasks().count(Phase::queued));
  const size_t count = std::min(longest_lease - reservation.leased(), queued / (2 * live.reservations.size()));
  if (count == 0) return;
  Changes::Assignment assignment{.reservation = reservation.id};
  while (assignment.attempts.size() < count) {
    Attempt& attempt = assignment.attempts.emplace_back(live.life.begin(1).front());
    attempt.id = AttemptId{next_id_++};
    reservations_.append(reservation.id, attempt);
  }
  changes_.assignments.push_back(std::move(assignment));
  touch(live.id);
}

bool Scheduler::may_lease(const LiveJob& live, const Reservation& reservation, Time now) const {
  return can_be_leased(live.job()) && !is_blocked(reservation.id) && !tenancy_.is_borrower(reservation) &&
         now - reservation.since < short_task && reservation.option == best_option(live) &&
         ledger_.is_open(reservation.seat.node) &&
         ledger_.lasts(reservation.seat.node, end_of(reservation.time, now + longest_lease * short_task)) &&
         !is_withheld(reservation.seat) && !outranked(live, reservation.booked().node);
}

/// Whether a job that is ahead of this one, or holds room, could use the node.
bool Scheduler::outranked(const LiveJob& live, NodeId node) const {
  const auto user_of = [](const LiveJob& job) { return job.job().options.front().groups.front().asker.user; };
  for (auto turn = queue_.next_front(); turn && (*turn < live.turn() || has_several_askers_);
       turn = queue_.next_front(turn)) {
    // Another user's turn may come at any time.
    if (*turn >= live.turn() &&
        (turn->negated_priority > live.turn().negated_priority || user_of(jobs_.at(turn->job)) == user_of(live)))
      continue;
    const JobShapes& shapes = jobs_.at(turn->job).shapes;
    const auto could_use = [&](const Wish& wish) { return shapes[wish.option]->could_use(fleet_.class_of(node)); };
    if (std::ranges::any_of(queue_.wishes_of(turn->job), could_use)) return true;
  }
  return false;
}

/// Whether all that is left of the job is in leases, while a seat for it stands empty.
bool Scheduler::has_idle_seat(const LiveJob& live, Time now) const {
  const std::optional<size_t>& cap = live.job().max_running;
  if (live.life.tasks().count(Phase::queued) > 0 || (cap && live.reservations.size() >= *cap)) return false;
  const size_t option = best_option(live);
  return option < live.shapes.size() &&
         place(ledger_, *live.shapes[option], end_of(live.job().options[option].time, now)).has_value();
}

}  // namespace allot
