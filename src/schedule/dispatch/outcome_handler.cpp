#include "schedule/dispatch/outcome_handler.h"

#include <fmt/format.h>

#include "match/eligibility.h"
#include "schedule/jobs/escalation.h"

namespace allot {

Ending OutcomeHandler::end(AttemptId id, Outcome outcome, Time now) {
  Reservations& reservations = cluster_.reservations();
  const Reservation* holder = reservations.holding(id);
  if (holder == nullptr) return outcome.ending;
  Reservation& reservation = reservations.at(holder->id);
  const bool was_running = reservation.attempts.front().id == id;
  const Attempt attempt = reservations.withdraw(id);
  LiveJob& live = jobs_.at(attempt.job);
  // Its runtime leaves out the unpacking of inputs and the collecting of outputs, which may take far longer.
  const Duration occupied = std::max(outcome.runtime(), now - reservation.since);
  if (was_running) {
    prefetcher_.advance(reservation, now);
  } else {
    --live.prefetched;
    live.prefetched_in.reset();
    outcome.blameless = true;
  }

  if (outcome.cannot_start && exclude_node(live, reservation, outcome.detail)) outcome.ending = Ending::unstarted;
  // Since this task could start on the last node, the trouble was the other task's own.
  if (live.failed_to_start && outcome.succeeded()) jobs_.clear_exclusions(live);
  if (has_only_wound_up(live, reservation, attempt, outcome)) {
    outcome.ending = Ending::exited;
    outcome.detail.clear();
  }
  if (goes_on(live, attempt, outcome)) {
    live.life.end(attempt, {Ending::stopped}, now);
  } else if (!outcome.out_of_device_memory || !escalate(live, reservation, attempt)) {
    live.life.end(attempt, outcome, now);
  }
  if (was_running && live.life.tasks().count(Phase::assigned, live.job().gang_of(attempt.task)) == 0) {
    progress_.note_end(reservation, attempt, outcome, now);
    if (!outcome.succeeded()) live.choice.reset();
  }
  changes_.ends.push_back({attempt, outcome});
  jobs_.touch(live.id);
  if (outcome.succeeded() && (!live.job().gang || attempt.task == live.job().gang_of(attempt.task).first))
    runtimes_.note_success(Runtimes::kind_of(live, reservation.option), outcome.runtime(), now);

  if (live.job().gang) {
    end_rank(live, reservation, attempt, outcome, now);
    return outcome.ending;
  }
  conclude_if_settled(live, live.job().options[reservation.option]);
  if (outcome.succeeded()) Prefetcher::note_success(live, occupied);
  if (reservation.attempts.empty())
    dispatcher_.release(live, reservation.id, now);
  else
    prefetcher_.trim(reservation);
  return outcome.ending;
}

void OutcomeHandler::end_elsewhere(LiveJob& live, TaskIndex task, const Outcome& outcome, Time now) {
  const std::vector<Attempt> attempts = std::move(live.elsewhere.change().at(task));
  live.elsewhere.change().erase(task);
  for (const Attempt& attempt : attempts) {
    live.life.end(attempt, outcome, now);
    changes_.ends.push_back({attempt, outcome});
  }
  jobs_.touch(live.id);
  const Option& option = live.job().options.front();
  live.job().gang ? live.life.end_gang(option, attempts.back(), outcome, now) : conclude_if_settled(live, option);
}

/// Whether a task that exited with 0 after its warning had no work left: its bar was full before this attempt began.
bool OutcomeHandler::has_only_wound_up(const LiveJob& live, const Reservation& reservation, const Attempt& attempt,
                                       const Outcome& outcome) const {
  return outcome.ending == Ending::timed_out && outcome.exit_code == 0 && outcome.runtime() < reservation.time &&
         progress_.was_full(live, attempt.task) && !progress_.has_advanced(live, attempt);
}

/// Whether a task that has reached its time limit is queued again without using a retry. The outcome is told.
bool OutcomeHandler::goes_on(const LiveJob& live, const Attempt& attempt, Outcome& outcome) const {
  if (outcome.ending != Ending::timed_out || !live.job().resumable || live.job().service) return false;
  const bool has_advanced = progress_.has_advanced(live, attempt);
  outcome.detail += has_advanced ? ", and goes on from its checkpoint" : ", and has reported no new progress";
  return has_advanced;
}

/// Keeps the job off a node that could not start it. False if no other node is left to try.
bool OutcomeHandler::exclude_node(LiveJob& live, const Reservation& reservation, const std::string& reason) {
  const Job& job = live.job();
  const std::string where = whereabouts(cluster_.fleet().node(reservation.allocation.node));
  Exclusions more = live.exclusions;
  more.add(job, job.options[reservation.option].groups[reservation.allocation.group], where,
           fmt::format("{} cannot start it, and is passed over: {}", where, reason));
  if (any_possible(jobs_.candidates_of(more.applied_to(escalated(job, live.escalation))))) {
    live.exclusions = std::move(more);
    jobs_.reshape(live);
    return true;
  }
  // An array keeps its exclusions, so that its other tasks need not each try every node again.
  live.failed_to_start = true;
  if (!job.gang && (job.service || job.has_one_task())) jobs_.clear_exclusions(live);
  return false;
}

/// Queues a task that ran out of device memory again, for more. False if it may not have more, or there is no more.
bool OutcomeHandler::escalate(LiveJob& live, const Reservation& reservation, const Attempt& attempt) {
  if (!live.job().escalate || (attempt.stopping != StopReason::none && attempt.stopping != StopReason::over_share))
    return false;
  const Escalation& before = live.life.tasks().at(attempt.task).escalation;
  const Allocation& had = reservation.allocation;
  const Escalation after = outgrow(before, reservation.option, cluster_.fleet().node(had.node), had.claim);
  if (after == before || !any_possible(jobs_.candidates_of(escalated(live.job(), after)))) return false;
  live.life.escalate(attempt, after);
  return true;
}

/// A gang keeps all of its reservations until its last rank has ended. One rank's failure stops the others.
void OutcomeHandler::end_rank(LiveJob& live, const Reservation& reservation, const Attempt& attempt,
                              const Outcome& outcome, Time now) {
  const Option& option = live.job().options[reservation.option];
  const Range ranks = live.job().gang_of(attempt.task);
  const TaskTable& tasks = live.life.tasks();
  if (tasks.count(Phase::assigned, ranks) == 0) {
    for (const Reservation* member : jobs_.gang_of(reservation)) dispatcher_.release(live, member->id, now);
    // While a rank's node has only been excluded, the gang goes again, and must not try the same nodes for ever.
    if (live.failed_to_start && tasks.count(Phase::resting, ranks) == 0) jobs_.clear_exclusions(live);
    live.life.end_gang(option, attempt, outcome, now);
  } else if (live.job().warning && outcome.ending == Ending::timed_out) {
    return;  // The others have the same warning and limit, and may still be saving.
  } else if (live.job().warning && outcome.ending == Ending::stopped && attempt.stopping == StopReason::none) {
    dispatcher_.stop(live, ranks, StopReason::moved);  // Its node is leaving, and the others get their warning too.
  } else if (live.job().service || tasks.at(attempt.task).phase == Phase::resting ||
             live.life.verdict(option, ranks) != State::running) {
    dispatcher_.stop(live, ranks, StopReason::rank_ended);
  }
}

/// `succeed_after` and `fail_after` end an array early.
void OutcomeHandler::conclude_if_settled(LiveJob& live, const Option& option) {
  if (live.life.verdict(option, every_task) == State::running) return;
  live.life.conclude();
  dispatcher_.stop(live, every_task, StopReason::cancelled);
}

}  // namespace allot
