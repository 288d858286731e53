#include "schedule/planner.h"

#include <algorithm>

#include "schedule/life_cycle.h"
#include "schedule/place.h"

namespace allot {

JobPlan Planner::add(const Job& job, const std::string& label) {
  const JobShapes& shapes = kept_.emplace_back(shapes_.intern(job));
  LifeCycle life(std::make_shared<Job>(job), Time{});
  JobPlan plan;
  while (life.tasks().count(Phase::queued) > 0 && plan.starts.size() != job.max_running) {
    auto start = start_one(job, shapes);
    // Reports tell what the job met, so they are made before it takes anything.
    if (plan.starts.empty())
      plan.reports = report_options(snapshot(), job, shapes, {}, start ? start->option : shapes.size());
    if (!start) break;
    book(ledger_, job.options[start->option], start->seats);
    for (const Seat& seat : start->seats) planned_[seat.node].push_back({label, seat.claim});
    start->first_task = life.begin(start->seats.size()).front().task;
    plan.starts.push_back(std::move(*start));
  }
  return plan;
}

std::optional<JobPlan::Start> Planner::start_one(const Job& job, const JobShapes& shapes) {
  const std::vector<Time> times = counting_times(job, shapes, Time{});
  for (size_t option = 0; option < shapes.size(); ++option) {
    if (times[option] > Time{}) continue;
    if (auto seats = place(ledger_, *shapes[option], end_of(job.options[option].time, start_.now)))
      return JobPlan::Start{.option = option, .seats = std::move(*seats)};
  }
  return std::nullopt;
}

Snapshot Planner::snapshot() const {
  return {ledger_, start_.idle, start_.now, [this](NodeId node) {
            std::vector<Occupant> occupants = start_.occupants(node);
            if (const auto more = planned_.find(node); more != planned_.end())
              std::ranges::copy(more->second, std::back_inserter(occupants));
            return occupants;
          }};
}

}  // namespace allot
