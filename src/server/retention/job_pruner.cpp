#include "server/retention/job_pruner.h"

namespace allot {
namespace {

constexpr Duration spell_of_work = std::chrono::milliseconds(5);
constexpr Duration between_spells = std::chrono::milliseconds(10);
constexpr Duration between_rounds = std::chrono::hours(1);

}  // namespace

JobPruner::JobPruner(ServerState& state, Jobs& jobs, std::function<void()> pruned)
    : state_(state), jobs_(jobs), pruned_(std::move(pruned)) {
  const std::optional<Duration> keep = state.settings.keep;
  if (!keep) return;
  next_ = state.clock.alarm([this, keep = *keep] { work(keep); });
  next_->set(at_once);
}

JobPruner::Round JobPruner::begin_round(Time ended_before) const {
  Round round{ended_before};
  for (const JobId id : state_.store.pruning.handed_over()) round.mark(id);
  return round;
}

void JobPruner::work(Duration keep) {
  Round& round = round_ ? *round_ : round_.emplace(begin_round(state_.clock.now() - keep));
  for (const JobId id : jobs_.take_named()) round.mark(id);
  for (const auto until = state_.clock.ticks() + spell_of_work; step(round);) {
    if (state_.clock.ticks() >= until) return next_->set(state_.clock.now() + between_spells);
  }
  if (round.has_removed) pruned_();
  round_.reset();
  next_->set(state_.clock.now() + between_rounds);
}

bool JobPruner::step(Round& round) {
  const PruneStore& pruning = state_.store.pruning;
  if (const std::optional<JobId> removed = pruning.job_with_remains()) {
    remove_remains(*removed);
    round.has_removed = true;
  } else if (!round.to_follow.empty()) {
    follow(round);
  } else if (round.marked_to) {
    round.to_follow = pruning.followers_that_stay(round.ended_before, round.marked_to);
  } else if (round.swept_to) {
    sweep(round);
  } else {
    return state_.change().store.pruning.remove_some_leftovers(round.ended_before);
  }
  return true;
}

void JobPruner::follow(Round& round) const {
  const auto prerequisites = state_.store.jobs.prerequisites(round.to_follow.back());
  round.to_follow.pop_back();
  for (const Prerequisite& each : prerequisites.value_or(std::vector<Prerequisite>{})) round.mark(each.on.job);
}

void JobPruner::sweep(Round& round) {
  for (const JobId id : state_.store.pruning.old_jobs(round.ended_before, round.swept_to)) {
    if (!round.needed.contains(id)) state_.change().store.pruning.remove(id);
  }
}

void JobPruner::remove_remains(JobId id) {
  const ServerState::Writable& writable = state_.change();
  if (const std::optional<AttemptId> attempt = state_.store.pruning.first_attempt(id)) {
    if (!writable.logs.remove_some(id, *attempt)) writable.store.history.remove_attempt(*attempt);
  } else if (!writable.store.pruning.remove_some_remains(id)) {
    writable.logs.remove(id);
  }
}

}  // namespace allot
