#pragma once

#include <span>
#include <vector>

#include "launch/rank_views.h"
#include "model/job.h"

namespace allot {

/// JAX refuses to start if it also finds its newer name, XLA_CLIENT_MEM_FRACTION. Scripts mostly set this one.
constexpr auto jax_fraction = "XLA_PYTHON_CLIENT_MEM_FRACTION";

struct LaunchSettings {
  Strings device_env;  ///< Further variables that get the list of device indices.
  bool mask_by_id = false;
  std::string secret;  ///< A random key with which the ranks of an MPI job authenticate one another.
};

/// Turns a placement into what each task runs: its commands, device masks, rank variables and limits. It does no I/O,
/// so `plan` shows exactly what the server would start.
class Launch {
 public:
  /// `placed_ranks` are those of all ranks in order, or the one of a task that is not a rank.
  Launch(LaunchSettings settings, JobId id, const Job& job, size_t option, std::vector<PlacedRank> placed_ranks);

  /// How many TCP ports this rank needs: the job's own, one for MPI, and for rank 0 the gang's MASTER_PORT.
  static size_t ports_wanted(const Job& job, size_t rank);

  struct Task {
    size_t placed_rank = 0;  ///< Its rank; 0 for a task that is not in a gang.
    TaskIndex index = 0;
    int attempt = 1;
    std::span<const std::vector<int>> ports;  ///< The ports of each rank.
    Invocation line;                          ///< What `each` or `grid` gives it.
  };

  /// Each step's arguments, and the variables that go on top of the inherited ones.
  [[nodiscard]] std::vector<Invocation> steps(const Task& task) const;
  /// The job's `output`, with its references filled in; empty if it has none.
  [[nodiscard]] std::string output_path(const Task& task) const;
  /// The CPUs that it is pinned to, as the kernel counts them.
  [[nodiscard]] std::vector<size_t> cpus(size_t rank) const;
  [[nodiscard]] Limits limits(size_t rank) const;
  /// Default values, which apply only to variables that the submitter has not set.
  [[nodiscard]] Variables defaults(size_t rank) const;
  [[nodiscard]] Variables masks(size_t rank) const;
  /// The devices of all ranks in this rank's `RankView`; none if the rank has no device itself.
  [[nodiscard]] std::vector<const Device*> visible_devices(size_t rank) const;
  [[nodiscard]] const Group& group(size_t rank) const {
    return job_->options[option_].groups[placed_ranks_[rank].group];
  }

 private:
  [[nodiscard]] Variables identity(const Task& task) const;
  void add_rank_variables(const Task& task, Variables& env) const;
  /// "node.arch", "node.rack:-default", "rank.1.address" or "rank.1.port.http".
  [[nodiscard]] std::optional<std::string> fact(const Task& task, std::string_view name) const;

  LaunchSettings settings_;
  JobId id_;
  const Job* job_;
  size_t option_;
  std::vector<PlacedRank> placed_ranks_;
  std::vector<RankView> views_;
  std::vector<size_t> view_of_;     // By rank.
  std::vector<const Node*> nodes_;  // In the order of their first ranks.
};

/// Whether the group's `env` sets a mask variable itself. Only a task without devices may do so.
bool lifts_masks(const Group& group);

}  // namespace allot
