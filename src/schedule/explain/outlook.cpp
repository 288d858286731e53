#include "schedule/explain/outlook.h"

#include <algorithm>

namespace allot {
namespace {

/// Of each user's jobs of one priority. No projection gets further than this.
constexpr size_t most_projected = 5'000;
constexpr size_t long_queue = 1'000;

}  // namespace

Outlook::Outlook(const QueueState& state, bool is_paused, Time now, Duration horizon) : made_at_(now) {
  // One user's jobs of one priority go oldest first, so only such runs have to be ranked. An overdue job is a run
  // alone.
  struct Run {
    std::vector<size_t> entries;  // In `positions_`.
    std::vector<const LiveJob*> first_jobs;
  };
  std::map<std::tuple<size_t, int, Duration, JobId>, Run> runs;
  Run others;
  positions_.reserve(state.jobs.all().size());
  for (const auto& [id, live] : state.jobs.all()) {
    if (live.counts().queued == 0) continue;
    Run& run = live.waits_for_room
                   ? runs[{live.share, live.job().priority, live.delay(), live.is_overdue ? id : JobId{}}]
                   : others;
    run.entries.push_back(positions_.size());
    if (run.first_jobs.size() < most_projected) run.first_jobs.push_back(&live);
    positions_.emplace_back(id, 0);
  }
  std::map<QueuePolicy::Rank, const Run*> in_order;
  for (const auto& [key, run] : runs) in_order.emplace(state.queue_policy.rank_of(*run.first_jobs.front(), now), &run);

  size_t position = 0;
  std::vector<const LiveJob*> projected;
  for (const auto& [rank, run] : in_order) {
    for (const size_t entry : run->entries) positions_[entry].second = ++position;
    std::ranges::copy(run->first_jobs, std::back_inserter(projected));
  }
  for (const size_t entry : others.entries) positions_[entry].second = ++position;
  if (!is_paused) projected_ = project_starts(state, projected, now, now + horizon);
}

std::optional<Prospect> Outlook::prospect_of(JobId job) const {
  const auto found = std::ranges::lower_bound(positions_, std::pair(job, size_t{0}));
  if (found == positions_.end() || found->first != job) return std::nullopt;
  const auto start = projected_.starts.find(job);
  return Prospect{found->second, start == projected_.starts.end() ? std::nullopt : std::optional(start->second)};
}

bool Outlook::is_fresh(Time now) const {
  return now >= made_at_ && now - made_at_ < std::chrono::seconds(1) &&
         (!is_outdated_ || positions_.size() >= long_queue);
}

bool Outlook::has_rested(Time now) const {
  constexpr std::chrono::microseconds for_each_job{10};
  return positions_.size() < long_queue || now - made_at_ >= std::ssize(positions_) * for_each_job;
}

}  // namespace allot
