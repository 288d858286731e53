#pragma once

#include "helpers.h"
#include "schedule/scheduler.h"
#include "spec/fleets/fleet_file.h"

namespace allot {

/// A scheduler on a fleet file, with a clock that only the test moves. Every call ends with a round of decisions.
class Rig {
 public:
  explicit Rig(std::string_view fleet);

  JobId submit(std::string_view yaml, const std::vector<Prerequisite>& after = {});
  /// Ends the attempt that runs in each of the job's reservations.
  void finish(JobId job, int exit_code = 0);
  void end(AttemptId attempt, Ending ending, int exit_code = 0);
  /// Ends the attempts that were told to stop, and hands back the prefetched ones that were revoked, as nodes would.
  void obey();
  /// Those of this fleet file.
  void set_tenants(std::string_view fleet);
  void fail_device(std::string_view node, Slot slot);
  void pass(Duration time);
  void settle();

  [[nodiscard]] State state(JobId job) const { return updates_.at(job).state; }
  [[nodiscard]] const TaskCounts& counts(JobId job) const { return updates_.at(job).counts; }
  [[nodiscard]] std::vector<const Reservation*> reservations(JobId job) const;
  [[nodiscard]] AttemptId attempt(JobId job, size_t allocation = 0) const {
    return reservations(job).at(allocation)->attempts.at(0).id;
  }
  /// "option 2: hopper[0,1]", with a part for each reservation; "waits" if it has none.
  [[nodiscard]] std::string where(JobId job) const;
  [[nodiscard]] std::string why(JobId job) const;
  /// What the job's first task would be given.
  [[nodiscard]] Variables env(JobId job) const;

  Scheduler scheduler;
  Time now{1000h};
  std::string user;                   ///< Who submits,
  std::shared_ptr<JobSeries> series;  ///< from which shell, if jobs may follow one another,
  std::optional<Reference> parent;    ///< and from which task.

 private:
  std::map<JobId, Changes::JobUpdate> updates_;
};

}  // namespace allot
