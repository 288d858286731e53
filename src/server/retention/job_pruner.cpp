#include "server/retention/job_pruner.h"

namespace allot {
namespace {

/// A server with much to remove goes on answering in between.
constexpr size_t jobs_pruned_at_once = 200;
constexpr size_t attempts_pruned_at_once = 500;
constexpr Duration between_batches = std::chrono::milliseconds(20);
constexpr Duration between_prunings = std::chrono::hours(1);

}  // namespace

JobPruner::JobPruner(ServerState& state, std::function<void()> pruned) : state_(state), pruned_(std::move(pruned)) {
  const std::optional<Duration> keep = state.settings.keep;
  if (!keep) return;
  next_ = state.clock.alarm([this, keep = *keep] { prune_some(keep); });
  next_->set(at_once);
}

void JobPruner::remove_attempts(JobId id, size_t& left) {
  const std::vector<AttemptId> attempts = state_.change().store.history.remove_attempts(id, left);
  for (const AttemptId attempt : attempts) state_.change().logs.remove(id, attempt);
  left -= attempts.size();
}

void JobPruner::prune_some(Duration keep) {
  const Time now = state_.clock.now();
  size_t left = attempts_pruned_at_once;
  if (begun_ && state_.scheduler.jobs().find(*begun_) == nullptr) remove_attempts(*begun_, left);
  if (left == 0) return next_->set(now + between_batches);

  begun_.reset();
  const std::vector<JobId> old = state_.store.jobs.prunable(now - keep, jobs_pruned_at_once);
  for (const JobId id : old) {
    remove_attempts(id, left);
    if (left == 0) {
      begun_ = id;
      break;
    }
    state_.change().logs.remove(id);
    state_.change().store.jobs.remove(id);
    has_removed_ = true;
  }
  const bool is_done = left > 0 && old.size() < jobs_pruned_at_once;
  if (is_done) state_.change().store.remove_leftovers(now - keep);
  if (is_done && std::exchange(has_removed_, false)) pruned_();
  next_->set(now + (is_done ? between_prunings : between_batches));
}

}  // namespace allot
