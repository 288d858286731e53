#include "schedule/dispatch/prefetcher.h"

#include <algorithm>
#include <ranges>

#include "schedule/dispatch/succession.h"
#include "schedule/placement/place.h"
#include "schedule/speed/estimator.h"

namespace allot {
namespace {

constexpr size_t most_prefetched = 128;
/// A job that is prefetched behind a long one loses its turn, so jobs need more evidence than the tasks of an array.
constexpr int short_jobs_needed = 8;

/// Ports are found anew for each attempt, a service's tasks are not meant to end, and escalated ones need other
/// devices.
bool can_be_prefetched(const Job& job) { return !job.gang && !job.service && job.ports.empty() && !job.escalate; }

bool is_single(const LiveJob& live) { return live.job().has_one_task(); }

bool is_short_running(const LiveJob& live) {
  return can_be_prefetched(live.job()) && live.series->short_in_a_row >= (is_single(live) ? short_jobs_needed : 1);
}

/// Whether a job can run with what a supervisor has set up for another.
bool has_setup_of(const LiveJob& next, const LiveJob& first, size_t option) {
  const auto setup = [&](const Job& job) {
    const Group& group = job.options[option].groups.front();
    return std::tie(job.grace, job.keep_logs, job.workdir, job.inherit, job.inherit_locally, job.outputs, job.mpi,
                    job.preemptible, job.priority, job.warning, job.scopes, group.image, group.skip_entrypoint);
  };
  return next.series == first.series && !asks_for_speeds(next.job()) && !asks_for_speeds(first.job()) &&
         is_single(next) && can_be_prefetched(next.job()) && !next.job().queue_timeout &&
         setup(next.job()) == setup(first.job());
}

}  // namespace

void Prefetcher::note_start(const LiveJob& live, std::span<const ReservationId> reservations) {
  if (is_short_running(live)) watched_.insert(reservations.begin(), reservations.end());
}

void Prefetcher::note_restored(const Reservation& reservation) {
  const auto is_held = [&](const Attempt& attempt) {
    return jobs_.at(attempt.job).life.tasks().is_behind(TaskTable::Gate::held, attempt.task);
  };
  if (reservation.prefetched() > 0) watched_.insert(reservation.id);
  if (std::ranges::any_of(reservation.attempts, is_held)) revoke(cluster_.reservations().at(reservation.id));
}

void Prefetcher::note_success(LiveJob& live, Duration occupied) {
  live.series->short_in_a_row = occupied < short_task ? live.series->short_in_a_row + 1 : 0;
}

void Prefetcher::advance(Reservation& reservation, Time now) {
  reservation.since = now;
  reservation.expected_end.reset();
  if (reservation.attempts.empty()) return;
  LiveJob& next = jobs_.at(reservation.attempts.front().job);
  --next.prefetched;
  if (next.id == reservation.job) return;

  LiveJob& last = jobs_.at(reservation.job);
  last.reservations.erase(reservation.id);
  --last.series->reservations;
  ++next.series->reservations;
  next.reservations.insert(reservation.id);
  next.prefetched_in.reset();
  reservation.job = next.id;
  reservation.task = reservation.attempts.front().task;
  reservation.has_default_cpu = !next.job().options[reservation.option].groups.front().cpus;
  jobs_.note_change(next.id);
}

void Prefetcher::trim(Reservation& reservation) {
  const Job& job = jobs_.at(reservation.job).job();
  if (reservation.attempts.size() != 1 || job.gang || reservation.is_stopping()) return;
  Claim own = claim_within(job.options[reservation.option].groups.front(), reservation, cluster_.fleet());
  if (own == reservation.allocation.claim) return;
  changes_.trimmed.emplace_back(reservation.id, own);
  cluster_.shrink(reservation.id, std::move(own));
}

void Prefetcher::review(Time now) {
  next_review_ = never;
  for (const ReservationId id : std::exchange(watched_, {})) {
    if (cluster_.reservations().find(id) == nullptr) continue;
    Reservation& reservation = cluster_.reservations().at(id);
    LiveJob& live = jobs_.at(reservation.job);
    if (now - reservation.since >= short_task) live.series->short_in_a_row = 0;
    if (may_prefetch(live, reservation, now) && !could_run_sooner(live, reservation, now)) {
      top_up(live, reservation, now);
      next_review_ = std::min(next_review_, reservation.since + short_task);
      watched_.insert(id);
    } else {
      revoke(reservation);
    }
  }
  queue_.refresh(now);
}

void Prefetcher::revoke_for(const LiveJob& live) {
  if (live.prefetched_in) revoke(cluster_.reservations().at(*live.prefetched_in));
  for (const ReservationId id : live.reservations) revoke(cluster_.reservations().at(id));
}

void Prefetcher::revoke(Reservation& reservation) {
  watched_.erase(reservation.id);
  if (reservation.prefetched() == 0) return;
  reservation.revoking = true;
  changes_.revocations.push_back({reservation.allocation.node, reservation.id});
}

/// It waits until half are used, and leaves most of the queued tasks for other reservations.
void Prefetcher::top_up(LiveJob& live, const Reservation& reservation, Time now) {
  if (reservation.prefetched() > most_prefetched / 2) return;
  const ActiveOptions line = queue_.select(live, now).options;
  const size_t running = is_single(live) ? live.series->reservations : live.reservations.size();
  const size_t count =
      std::min(most_prefetched - reservation.prefetched(), count_followers(live, reservation, line) / (2 * running));

  Changes::Assignment assignment{reservation.id, reservation.option, reservation.since};
  while (assignment.attempts.size() < count) {
    LiveJob* found = is_single(live) ? first_waiting_for(reservation.booked().node, now) : &live;
    if (found == nullptr || (found == &live && live.life.spare_starts() == 0)) break;
    LiveJob& next = *found;
    if (&next != &live &&
        (!can_follow(next, live, reservation, line) || is_outranked(next, reservation.booked().node, now)))
      break;
    const Attempt& attempt = assignment.attempts.emplace_back(dispatcher_.begin_attempts(next, 1, now).front());
    cluster_.reservations().append(reservation.id, attempt);
    ++next.prefetched;
    jobs_.touch(next.id);
    if (&next == &live) continue;
    next.prefetched_in = reservation.id;
    queue_.withdraw(next);
  }
  if (assignment.attempts.empty()) return;
  const LiveJob& last = jobs_.at(assignment.attempts.back().job);
  policy_.note_passing(queue_.queue(), last, policy_.rank_of(last, now), cluster_.fleet(),
                       cluster_.fleet().class_of(reservation.booked().node), now);
  changes_.assignments.push_back(std::move(assignment));
}

bool Prefetcher::may_prefetch(const LiveJob& live, const Reservation& reservation, Time now) const {
  if (reservation.attempts.empty() || now - reservation.since >= short_task) return false;
  if (dispatcher_.is_blocked(reservation.id) || tenancy_.is_borrower(reservation)) return false;
  // On a fallback, each task must get its own chance at the better option.
  const Candidate* best = first_possible(live.candidates);
  if (best == nullptr || best->option != reservation.option || best->scope != reservation.placed_in) return false;

  const NodeId node = reservation.allocation.node;
  return cluster_.ledger().is_open(node) &&
         cluster_.ledger().lasts(node, end_of(reservation.time, now + most_prefetched * short_task)) &&
         !cluster_.has_overdrawn_device(reservation.allocation) && !policy_.limits().is_exceeded(reservation.user) &&
         !is_outranked(jobs_.at(reservation.attempts.back().job), reservation.booked().node, now);
}

/// `line` has the options of the job that runs there.
bool Prefetcher::can_follow(const LiveJob& next, const LiveJob& first, const Reservation& reservation,
                            const ActiveOptions& line) const {
  const ActiveOptions& options = queue_.queue().options_of(next.id);
  if (options != line) {
    const ActiveOption& best = options.front();
    if (best.option != reservation.option || best.scope != reservation.placed_in || best.time != reservation.time ||
        !fits_within(*best.shape, reservation, cluster_.fleet()))
      return false;
  }
  return has_setup_of(next, first, reservation.option);
}

/// Of those that could use the node.
LiveJob* Prefetcher::first_waiting_for(NodeId node, Time now) const {
  LiveJob* first = nullptr;
  for (const auto& [bucket, lanes] : queue_.queue().buckets()) {
    if (!bucket.could_use(cluster_.fleet().class_of(node))) continue;
    for (const auto& [key, lane] : lanes) {
      if (!lane.fronts.empty() &&
          (first == nullptr || policy_.rank_of(lane.front(), now) < policy_.rank_of(*first, now)))
        first = &lane.front();
    }
  }
  return first;
}

/// Whether a waiting job that may come before this one could use the node.
bool Prefetcher::is_outranked(const LiveJob& live, NodeId node, Time now) const {
  const QueuePolicy::Rank own = policy_.rank_of(live, now);
  for (const auto& [bucket, lanes] : queue_.queue().buckets()) {
    if (!bucket.could_use(cluster_.fleet().class_of(node))) continue;
    for (const auto& [key, lane] : lanes) {
      if (lane.fronts.empty()) continue;
      const QueuePolicy::Rank other = policy_.rank_of(lane.front(), now);
      // By fair share, another user's job of the same priority may come first at any time.
      if (other < own || (other.share != own.share && other.negated_priority == own.negated_priority)) return true;
    }
  }
  return false;
}

/// Whether all tasks that are left are prefetched, while there is free room for one of them.
bool Prefetcher::could_run_sooner(const LiveJob& live, const Reservation& reservation, Time now) const {
  if (count_followers(live, reservation, queue_.select(live, now).options) > 0 || live.is_at_max_running())
    return false;
  const Candidate* best = first_possible(live.candidates);
  return best != nullptr &&
         place(cluster_.ledger(), *best->shape, end_of(live.job().options[best->option].time, now)).has_value();
}

/// The queued tasks that could follow one of this job's: its own, or for a single job those of its line and of the
/// first few other lines of its user.
size_t Prefetcher::count_followers(const LiveJob& live, const Reservation& reservation,
                                   const ActiveOptions& line) const {
  if (!is_single(live)) return live.life.tasks().count_ready();
  const Queue& queue = queue_.queue();
  size_t count = queue.line_for(live, line).size();
  size_t lines_left = most_prefetched;
  for (const auto& [bucket, lanes] : queue.buckets()) {
    for (const auto& [key, lane] : lanes) {
      if (key.share != live.share || key.priority != live.job().priority) continue;
      for (const LiveJob* front : lane.fronts | std::views::values) {
        if (lines_left-- == 0) return count;
        const ActiveOptions& options = queue.options_of(front->id);
        if (options != line && can_follow(*front, live, reservation, line))
          count += queue.line_for(*front, options).size();
      }
    }
  }
  return count;
}

}  // namespace allot
