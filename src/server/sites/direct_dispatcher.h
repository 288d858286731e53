#pragma once

#include <list>

#include "server/sites/offer_batch.h"

namespace allot {

/// Hands the tasks of direct jobs to one site's engine, a limited number at a time, and follows them there.
class DirectDispatcher {
 public:
  /// More wait for the next cycle, so that others are served in between.
  static constexpr size_t handed_at_once = 500;

  DirectDispatcher(ServerState& state, const Jobs& jobs, SiteTransport& transport, Site site)
      : shared_{state, jobs, std::move(site), {state, transport}} {}
  DirectDispatcher(const DirectDispatcher&) = delete;
  DirectDispatcher& operator=(const DirectDispatcher&) = delete;

  /// Takes up a task that an earlier server left. Once all are there, `resume` takes up their submissions.
  void restore(HandoverRecord record) { add(std::move(record)); }
  void resume();
  // These two change the store, and tell nobody.
  /// `site_load` is the sum of `load` over the dispatchers of the same site, and is kept up to date. Returns how
  /// many tasks it has handed over.
  size_t hand_over(const LiveJob& live, size_t& site_load);
  void review();
  /// Tells the engine, once the store has been committed. Returns when it next has something to do.
  Time act();

  [[nodiscard]] const Site& site() const { return shared_.site; }
  /// How many jobs its tasks have in the engine, or may come to have.
  [[nodiscard]] size_t load() const;
  [[nodiscard]] bool is_at_rest() const { return tasks_.empty(); }
  /// Whether the engine has yet to hear that something is not wanted.
  [[nodiscard]] bool is_withdrawing() const;
  /// Empty if none of the job's tasks has been handed over.
  [[nodiscard]] std::string explain(JobId job) const;

 private:
  /// Of one job, queued in the engine at once. It is also the largest array.
  static constexpr size_t most_waiting = 100;

  void add(HandoverRecord record);
  void add_batch(std::vector<DirectTask::Offer*> offers);
  void send_next(std::vector<DirectTask::Offer*> unsent);
  void note_result(const OfferBatch& batch, OfferBatch::Result result, const std::string& complaint);

  DirectSite shared_;
  std::list<DirectTask> tasks_;
  std::map<JobId, std::set<const DirectTask*>> by_job_;
  std::list<OfferBatch> batches_;

  // What is known of the site's submit limit.
  size_t array_size_ = most_waiting;
  std::optional<Time> retry_at_;
  std::string limit_;                            // What the engine said, while it takes not even one more job.
  std::set<std::pair<JobId, size_t>> deferred_;  // The cohorts that have met it since the last success.
};

}  // namespace allot
