// One round of the scheduler's decisions.
#include <algorithm>
#include <utility>

#include "schedule/escalation.h"
#include "schedule/place.h"
#include "schedule/scheduler.h"

namespace allot {
namespace {

bool wants_room(const LiveJob& live) {
  const std::optional<size_t>& cap = live.job().max_running;
  return !live.direct && live.life.tasks().count(Phase::queued) > 0 && (!cap || live.reservations.size() < *cap);
}

bool all_last(const Ledger& ledger, const Placement& seats, Time until) {
  return std::ranges::all_of(seats, [&](const Seat& seat) { return ledger.lasts(seat.node, until); });
}

}  // namespace

Changes Scheduler::schedule(Time now) {
  requeue_stale(now);
  if (!paused()) {
    start_what_fits(now);
    expire(now);
    tend_leases(now);
  }
  report_jobs();
  return std::exchange(changes_, {});
}

Time Scheduler::next_deadline() const {
  if (paused()) return never;
  return std::min(wakes_.empty() ? never : wakes_.begin()->first, lease_deadline_);
}

void Scheduler::requeue_stale(Time now) {
  if (std::exchange(queued_for_generation_, fleet_.generation()) != fleet_.generation()) {
    for (const auto& [id, live] : jobs_) stale_.insert(id);
  }
  for (auto wake = wakes_.begin(); wake != wakes_.end() && wake->first <= now; ++wake) touch(wake->second);
  while (!stale_.empty()) {
    LiveJob& live = jobs_.at(stale_.extract(stale_.begin()).value());
    requeue(live, now);
    if (live.life.state() != State::succeeded) continue;
    for (auto edge = dependents_.extract(live.id); edge; edge = dependents_.extract(live.id)) {
      const auto dependent = jobs_.find(edge.mapped());
      if (dependent != jobs_.end() && dependent->second.awaited.erase(live.id) > 0) touch(dependent->first);
    }
  }
}

/// Puts the job in the line for the options that count now, and notes when that will next change.
void Scheduler::requeue(LiveJob& live, Time now) {
  live.life.wake(now);
  if (live.awaited.empty()) live.life.become_eligible(now);
  if (const auto next = live.life.tasks().first_queued();
      next && live.life.tasks().at(*next).outgrown != live.outgrown) {
    live.outgrown = live.life.tasks().at(*next).outgrown;
    live.shapes = shapes_.intern(escalated(live.job(), live.outgrown));
  }
  Time wake = std::min(live.life.next_wake(), live.life.queue_deadline());
  Wishes wishes;
  if (const auto since = live.life.progress().eligible_at; since && wants_room(live)) {
    const std::vector<Time> times = counting_times(live.job(), live.shapes, *since);
    for (size_t option = 0; option < times.size(); ++option) {
      if (times[option] <= now) {
        wishes.push_back({option, live.shapes[option]->id(), live.job().options[option].time});
      } else {
        wake = std::min(wake, times[option]);
      }
    }
  }
  queue_.put(live.turn(), std::move(wishes));
  wakes_.erase({std::exchange(live.wake, wake), live.id});
  if (wake != never) wakes_.emplace(wake, live.id);
}

void Scheduler::start_what_fits(Time now) {
  std::optional<JobId> head;  // The first job that has to wait.
  for (auto turn = queue_.next_front(); turn; turn = queue_.next_front(turn)) {
    LiveJob& live = jobs_.at(turn->job);
    while (start_one(live, head, now)) requeue(live, now);
    if (!head && !queue_.wishes_of(live.id).empty() && could_hold(live, now)) head = live.id;
  }
  if (hold_ && hold_->job != head) hold_.reset();
}

bool Scheduler::start_one(LiveJob& live, std::optional<JobId> head, Time now) {
  for (const Wish& wish : queue_.wishes_of(live.id)) {
    if (auto placement = find_room(live, wish, head, now)) {
      assign(live, wish.option, std::move(*placement), now);
      return true;
    }
  }
  return false;
}

std::optional<Placement> Scheduler::find_room(const LiveJob& live, const Wish& wish, std::optional<JobId> head,
                                              Time now) {
  Shape& shape = *live.shapes[wish.option];
  if (shape.still_blocked(ledger_)) return std::nullopt;
  auto placement = place(ledger_, shape);
  if (!placement) shape.note_blocked(ledger_);
  const Time until = end_of(wish.time, now);
  if (placement && !all_last(ledger_, *placement, until)) placement = place(ledger_, shape, until);
  if (!placement || !head) return placement;

  // Choosing the room walks the fleet, so it waits until now, when someone is about to pass the head.
  update_hold(*head, now);
  if (!hold_ || hold_->job != *head) return placement;
  const Fence fence = fence_for(*hold_, ledger_, reservations_);
  return fence.lets_through(wish.time, now) ? placement : place_outside(fence, ledger_, shape, until);
}

/// A job that waits for a device or a node to come must leave the hold to the next, which could otherwise starve.
bool Scheduler::could_hold(const LiveJob& live, Time now) {
  if (withheld_.empty() && restricted_.empty()) return true;
  update_hold(live.id, now);
  return hold_ && hold_->job == live.id;
}

void Scheduler::update_hold(JobId head, Time now) {
  const Wishes wishes = queue_.wishes_of(head);
  const auto stands = [&](const Hold& hold) {
    return hold.job == head && hold.wishes == wishes &&
           all_last(ledger_, hold.seats, end_of(jobs_.at(head).job().options[hold.option].time, now));
  };
  if (hold_ && stands(*hold_)) return;
  auto chosen = choose_hold(ledger_, reservations_, head, jobs_.at(head).shapes, wishes, now);
  if (chosen || (hold_ && hold_->job == head)) hold_ = std::move(chosen);
}

void Scheduler::assign(LiveJob& live, size_t option, Placement placement, Time now) {
  const Option& chosen = live.job().options[option];
  book(ledger_, chosen, placement);
  std::vector<Attempt> attempts = live.life.begin(placement.size());
  for (size_t rank = 0; rank < placement.size(); ++rank) {
    const ReservationId id{next_id_++};
    attempts[rank].id = AttemptId{next_id_++};
    reservations_.add({id,
                       live.id,
                       attempts[rank].task,
                       option,
                       std::move(placement[rank]),
                       now,
                       {attempts[rank]},
                       chosen.time,
                       live.job().service});
    live.reservations.insert(id);
    changes_.assignments.push_back({id, true, {attempts[rank]}});
  }
  if (hold_ && hold_->job == live.id) hold_.reset();
  changed_.insert(live.id);
}

/// Comes after the starts, so that a queue_timeout of 0s still has its one chance.
void Scheduler::expire(Time now) {
  for (auto wake = wakes_.begin(); wake != wakes_.end() && wake->first <= now; ++wake) {
    LiveJob& live = jobs_.at(wake->second);
    if (live.life.queue_deadline() > now) continue;
    live.life.expire();
    touch(live.id);
  }
  if (stale_.empty()) return;
  requeue_stale(now);
  start_what_fits(now);  // An expired job may have been holding room.
}

void Scheduler::report_jobs() {
  for (const JobId id : std::exchange(changed_, {})) {
    LiveJob& live = jobs_.at(id);
    std::int64_t leased = 0;
    if (brisk_.contains(id)) {
      for (const ReservationId each : live.reservations)
        leased += static_cast<std::int64_t>(reservations_.at(each).leased());
    }
    const State state = live.life.state();
    changes_.jobs.push_back({id, state, live.life.counts(leased), live.life.progress(), live.life.take_changes()});
    if (!has_ended(state)) continue;
    wakes_.erase({live.wake, id});
    brisk_.erase(id);
    jobs_.erase(id);
  }
}

}  // namespace allot
