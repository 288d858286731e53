#include "schedule/queue/queue_manager.h"

namespace allot {
namespace {

/// So many jobs take a few milliseconds to requeue and to store.
constexpr size_t jobs_in_a_round = 250;

bool wants_room(const LiveJob& live) {
  return !live.direct && live.life.tasks().count_ready() > 0 && !live.is_at_max_running();
}

}  // namespace

void QueueManager::refresh(Time now) {
  const bool has_fleet_changed = std::exchange(generation_, fleet_.generation()) != fleet_.generation();
  if (has_fleet_changed) jobs_.note_fleet_change();
  refreshed_at_ = now;
  for (const JobId id : due(now)) jobs_.touch(id);
  size_t told_left = jobs_in_a_round;
  while (LiveJob* live = jobs_.take_stale(told_left)) {
    requeue(*live, now);
    changed_tenants_.insert(live->job().tenant);
  }
  if (has_fleet_changed) queue_.refile();
  queue_.tidy();
}

void QueueManager::follow_fleet(Time now) {
  if (generation_ != fleet_.generation()) refresh(now);
}

void QueueManager::requeue(LiveJob& live, Time now) {
  live.life.wake(now);
  const Time begins_at = live.life.begins_at();
  if (begins_at <= now && jobs_.dependencies().awaited_by(live.id).empty() && live.life.tasks().count_ready() > 0)
    live.life.become_eligible(now);
  update_candidates(live);
  if (live.direct) direct_.insert(live.id);

  auto [options, changes_at] = wants_room(live) ? select(live, now) : OptionPolicy::Selection{};
  const bool is_undecided = live.job().choose == Choose::soonest && (!live.choice || live.choice->review_at <= now);
  if (is_undecided && !options.empty()) undecided_.insert(live.id);
  queue_.put(live, std::move(options));
  set_timer(live.id, std::min({changes_at, live.life.next_wake(), live.life.queue_deadline(),
                               begins_at > now ? begins_at : never}));
}

/// The candidates are those of the job's next task, which may have run out of memory before.
void QueueManager::update_candidates(LiveJob& live) {
  const TaskTable& tasks = live.life.tasks();
  if (const auto next = tasks.first_ready(); next && tasks.at(*next).escalation != live.escalation) {
    live.escalation = tasks.at(*next).escalation;
    jobs_.reshape(live);
  }
  if (!live.exclusions.empty() && !any_possible(live.candidates)) jobs_.clear_exclusions(live);
}

bool QueueManager::expire(Time now) {
  bool any = false;
  for (const JobId id : due(now)) {
    LiveJob& live = jobs_.at(id);
    if (live.life.queue_deadline() > now) continue;
    live.life.expire();
    jobs_.touch(live.id);
    any = true;
  }
  return any;
}

OptionPolicy::Selection QueueManager::select(const LiveJob& live, Time now) const {
  const std::optional<Time> since = live.life.progress().eligible_at;
  if (!since) return {};
  if (ActiveOptions chosen = live.choice ? live.choice->options() : ActiveOptions{}; !chosen.empty())
    return {std::move(chosen), live.choice->review_at > now ? live.choice->review_at : never};
  return policy_.select(live.job(), live.candidates, *since, now, live.parent.has_value());
}

std::vector<JobId> QueueManager::due(Time now) const {
  std::vector<JobId> ids;
  for (const auto& [when, id] : timers_) {
    if (when > now || ids.size() == jobs_in_a_round) break;
    ids.push_back(id);
  }
  return ids;
}

void QueueManager::set_timer(JobId id, Time when) {
  if (const auto old = timer_of_.extract(id)) timers_.erase({old.mapped(), id});
  if (when == never) return;
  timer_of_.emplace(id, when);
  timers_.emplace(when, id);
}

}  // namespace allot
