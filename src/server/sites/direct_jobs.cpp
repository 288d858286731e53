#include "server/sites/direct_jobs.h"

#include "syntax/json.h"

namespace allot {
namespace {

bool is_ready(const LiveJob* live) {
  return live != nullptr && live->life.progress().eligible_at && live->life.tasks().count_ready() > 0;
}

}  // namespace

DirectJobs::DirectJobs(ServerState& state, const Jobs& jobs, SiteTransport& transport)
    : state_(state), jobs_(jobs), transport_(transport) {
  for (HandoverRecord& record : state.store.sites.handovers())
    dispatcher_for(state.store.submissions.direct_site(*state.store.submissions.of_jobs({record.job}).begin()))
        .restore(std::move(record));
  for (auto& [site, dispatcher] : dispatchers_) dispatcher.resume();
}

void DirectJobs::decide(const Changes& changes, bool taking_work) {
  for (const JobId id : changes.direct) {
    if (is_ready(state_.scheduler.jobs().find(id))) lines_[jobs_.direct_site(id)].insert(id);
  }
  if (taking_work) hand_over();
  for (auto& [site, dispatcher] : dispatchers_) dispatcher.review();
  std::erase_if(dispatchers_, [](const auto& entry) { return entry.second.is_at_rest(); });
}

/// The oldest jobs go first. A line is followed only until its site is full, so a long one costs a cycle nothing.
void DirectJobs::hand_over() {
  std::map<std::string, size_t> loads;  // By the site's name, which several documents may have.
  for (const auto& [site, dispatcher] : dispatchers_) loads[dispatcher.site().name] += dispatcher.load();
  std::map<JobId, const std::string*> heads;
  for (const auto& [site, line] : lines_) heads.emplace(*line.begin(), &site);

  for (size_t handed = 0; !heads.empty() && handed < DirectDispatcher::handed_at_once;) {
    const auto [id, site] = *heads.begin();
    heads.erase(id);
    std::set<JobId>& line = lines_.at(*site);
    if (const LiveJob* live = state_.scheduler.jobs().find(id); is_ready(live)) {
      DirectDispatcher& dispatcher = dispatcher_for(*site);
      size_t& load = loads[dispatcher.site().name];
      handed += dispatcher.hand_over(*live, load);
      if (load >= dispatcher.site().max_jobs) continue;
    } else {
      line.erase(id);
    }
    if (const auto next = line.upper_bound(id); next != line.end()) heads.emplace(*next, site);
  }
  std::erase_if(lines_, [](const auto& entry) { return entry.second.empty(); });
}

Time DirectJobs::act() {
  Time next = never;
  for (auto& [site, dispatcher] : dispatchers_) next = std::min(next, dispatcher.act());
  return next;
}

bool DirectJobs::any_withdrawing() const {
  return std::ranges::any_of(dispatchers_, [](const auto& entry) { return entry.second.is_withdrawing(); });
}

std::string DirectJobs::explain(JobId job) const {
  const std::string site = jobs_.direct_site(job);
  const LiveJob* live = state_.scheduler.jobs().find(job);
  if (site.empty() || live == nullptr) return "";
  const auto dispatcher = dispatchers_.find(site);
  if (std::string own = dispatcher == dispatchers_.end() ? "" : dispatcher->second.explain(job); !own.empty())
    return own;
  if (!is_ready(live) || dispatchers_.empty()) return "";
  const Site full = read_site_for_engine(parse_json(site));
  return fmt::format("it waits for room among the {} that the site {} may have (max_jobs)",
                     counted(full.max_jobs, "job"), full.name);
}

DirectDispatcher& DirectJobs::dispatcher_for(const std::string& site) {
  const auto known = dispatchers_.find(site);
  if (known != dispatchers_.end()) return known->second;
  return dispatchers_.try_emplace(site, state_, jobs_, transport_, read_site_for_engine(parse_json(site)))
      .first->second;
}

}  // namespace allot
