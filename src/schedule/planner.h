#pragma once

#include <map>
#include <optional>

#include "schedule/explain.h"

namespace allot {

struct JobPlan {
  struct Start {
    size_t option = 0;
    TaskIndex first_task = 0;
    Placement seats;
  };
  std::vector<Start> starts;          ///< One for each task that would start now, or one for a whole gang.
  std::vector<OptionReport> reports;  ///< On each option that was passed over.
};

/// Places jobs one after another on a copy of the fleet's state, as the scheduler would if nothing ended.
class Planner {
 public:
  explicit Planner(const Snapshot& start) : start_(start), ledger_(start.ledger), shapes_(start.idle) {}

  /// `label` is what later jobs' reports call this one.
  JobPlan add(const Job& job, const std::string& label);

 private:
  std::optional<JobPlan::Start> start_one(const Job& job, const JobShapes& shapes);
  [[nodiscard]] Snapshot snapshot() const;

  Snapshot start_;
  Ledger ledger_;
  Shapes shapes_;
  std::vector<JobShapes> kept_;  // So that equal jobs keep sharing their matches.
  std::map<NodeId, std::vector<Occupant>> planned_;
};

}  // namespace allot
