#pragma once

#include "server/sites/direct_dispatcher.h"

namespace allot {

/// The jobs of `submit --direct`, which another engine places. Each site that has some gets a dispatcher.
class DirectJobs {
 public:
  DirectJobs(ServerState& state, const Jobs& jobs, SiteTransport& transport);

  /// Changes the store, and tells nobody. Without `taking_work`, no further task is handed over.
  void decide(const Changes& changes, bool taking_work);
  /// Once the store has been committed. Returns when there is next something to do.
  Time act();

  [[nodiscard]] bool any() const { return !dispatchers_.empty(); }
  [[nodiscard]] bool any_withdrawing() const;
  /// Empty for a job that is not direct.
  [[nodiscard]] std::string explain(JobId job) const;

 private:
  void hand_over();
  DirectDispatcher& dispatcher_for(const std::string& site);

  ServerState& state_;
  const Jobs& jobs_;
  SiteTransport& transport_;
  // These two are by the site's document, since each submission brings its own.
  std::map<std::string, DirectDispatcher> dispatchers_;
  std::map<std::string, std::set<JobId>> lines_;  // The jobs that may have a task to hand over.
};

}  // namespace allot
