#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/mount.h"
#include "model/request.h"
#include "model/time.h"

namespace allot {

using TaskIndex = std::int64_t;

inline std::string to_string(JobId id) { return std::to_string(static_cast<std::int64_t>(id)); }
/// The id so many places on.
inline JobId operator+(JobId id, std::int64_t places) { return JobId{static_cast<std::int64_t>(id) + places}; }

/// From `first` up to, but not including, `end`.
struct Range {
  TaskIndex first = 0;
  TaskIndex end = 0;

  static Range only(TaskIndex index) { return {index, index + 1}; }
  [[nodiscard]] bool contains(TaskIndex index) const { return index >= first && index < end; }
  bool operator==(const Range&) const = default;
};

constexpr Range every_task{0, std::numeric_limits<TaskIndex>::max()};

/// A job, one of its tasks, or several in a row: "7", "7.3" or "7.10-19".
struct Reference {
  JobId job{};
  std::optional<TaskIndex> task;
  TaskIndex more = 0;  ///< How many tasks follow that one.

  static Reference to(JobId job, Range tasks) { return {job, tasks.first, tasks.end - tasks.first - 1}; }
  [[nodiscard]] Range tasks() const { return task ? Range{*task, *task + more + 1} : every_task; }
  [[nodiscard]] bool is_one_task() const { return task && more == 0; }
  auto operator<=>(const Reference&) const = default;
};

/// Rejects anything else with an InputError.
Reference parse_reference(std::string_view text);
std::string to_string(const Reference& reference);
/// "job 7", "task 7.3" or "tasks 7.10-19".
std::string describe(const Reference& reference);

/// How another job or task has to end, for a job to start. With `each`, task N waits for the other's task N to succeed.
enum class After : std::uint8_t { success, any, failure, each };

/// The job keys for those, in their order.
constexpr std::array<std::string_view, 4> after_keys{"after", "after_any", "after_failure", "after_each"};

/// What a job runs after, as it was written: by id or by name.
struct Dependency {
  std::string on;
  After condition = After::success;

  [[nodiscard]] std::string_view key() const { return after_keys.at(static_cast<size_t>(condition)); }
};

/// The same, once the other job is known.
struct Prerequisite {
  Reference on;
  After condition = After::success;

  auto operator<=>(const Prerequisite&) const = default;
};

/// A command with its variables: a step of a task, or what a line of `each` adds to every step.
struct Invocation {
  Strings arguments;
  Variables env;

  bool operator==(const Invocation&) const = default;
};

/// One variable of a grid, with the values that it takes.
struct Axis {
  std::string name;
  Strings values;

  bool operator==(const Axis&) const = default;
};

/// The earliest start: at a time, or so long after the submission.
struct Begin {
  Time at{};
  Duration delay{};
};

/// Where an option looks: at what is unowned, in its tenant's cells, or at whatever is idle.
enum class Scope : std::uint8_t { open, cells, borrowed };

/// Who asks for a node and in which scope, which decides the nodes that may answer.
struct Requester {
  std::string user;  ///< Empty for one whom every node serves.
  std::string tenant;
  Scope scope = Scope::open;

  auto operator<=>(const Requester&) const = default;
};

/// Ranks that need the same and run the same. A plain job has one group of one rank.
struct Group {
  std::string name;
  Needs needs;
  std::optional<Milli> cpus;
  Bytes memory = 0;
  std::vector<Test> require;  ///< On the node; required tests on devices are in the needs.
  size_t ranks = 1;
  std::optional<size_t> ranks_per_node;
  std::vector<Invocation> steps;
  std::string image;
  bool skip_entrypoint = false;
  Mounts mounts;     ///< As they were written. Empty without an image.
  Strings distinct;  ///< Labels, each of which a node gives to one task at a time.
  // The scheduler sets these two, on its own copy.
  Requester requester;
  Strings passed_over;  ///< The nodes that could not start its tasks, as `whereabouts` names them.

  [[nodiscard]] Milli counted_cpus() const { return cpus.value_or(one_whole); }
  [[nodiscard]] bool pinned() const { return cpus && *cpus % one_whole == 0; }
};

enum class Spread : std::uint8_t { any, same_node, distinct_nodes };

/// One complete answer to "what do I need?".
struct Option {
  std::vector<Group> groups;
  Spread spread = Spread::any;
  bool pack_ranks = false;  ///< Ranks with shares may meet on one device.
  std::vector<Preference> prefer;
  Duration patience{};
  std::optional<Duration> time;

  [[nodiscard]] size_t ranks() const;
};

/// How many of a group's tasks settle the fate of all.
struct Completion {
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  std::optional<std::int64_t> succeed_after;
  std::optional<std::int64_t> fail_after;
};

/// Whether a job may run on devices that other tenants own.
enum class Borrow : std::uint8_t { never, allowed, only };

/// How a job chooses among its options: the first that has room, or the one that is expected to finish first.
enum class Choose : std::uint8_t { order, soonest };

/// A signal for a task's first process, some time before any planned stop.
struct StopWarning {
  int signal = 0;
  Duration lead{};

  bool operator==(const StopWarning&) const = default;
};

struct Job {
  std::string name;
  std::vector<Option> options;
  std::vector<Range> indices{{0, 1}};      ///< Its tasks, unless it is a gang. Ascending and apart.
  TaskIndex gangs = 1;                     ///< How many replicas of the gang there are, one after another.
  std::vector<Completion> completion{{}};  ///< By group.
  std::vector<Invocation> each;            ///< By task index, if given. A server keeps them in its store instead.
  std::vector<Axis> grid;                  ///< A task for each combination. The last changes fastest.
  std::optional<size_t> max_running;
  std::vector<Dependency> after;
  std::optional<Begin> begin;
  std::string notify;  ///< A shell command, for when the job ends.
  std::optional<Duration> queue_timeout;
  Duration grace = std::chrono::seconds(10);
  int retries = 0;
  bool has_own_name = false;  ///< Or else it is called after its command.
  bool gang = false;          ///< Its tasks are ranks, which start together.
  bool escalate = false;      ///< A task that runs out of device memory goes again, with more.
  bool service = false;
  int priority = 0;
  Strings ports;
  std::string workdir;
  Strings inputs;        ///< Paths and patterns, as they were written.
  std::string snapshot;  ///< The id of those files as they were at its submission.
  Strings outputs;
  Strings inherit;
  bool inherit_locally = false;  ///< All of the environment, at a site that has the submitter's files.
  std::string tenant;
  Borrow borrow = Borrow::never;
  bool preemptible = false;
  Choose choose = Choose::order;
  bool resumable = false;      ///< It goes on from its own checkpoint, so it may be moved.
  std::string profile;         ///< If it was given one.
  std::optional<double> work;  ///< Of each task, in the units of its progress.
  std::optional<StopWarning> warning;
  // The server settles these two when the job is submitted.
  std::string owner;  ///< The account that runs it. Empty for the server's own, whom every node serves.
  std::vector<Scope> scopes{Scope::open};  ///< Where each of its options looks, in order.
  Variables engine_require;                ///< By engine, in its own language.
  bool keep_logs = true;
  std::string output;  ///< The path of a further copy of each task's log, as it was written.
  bool isolate_ranks = false;
  bool mpi = false;  ///< Its ranks are those of one MPI_COMM_WORLD.
  /// Whether arguments can refer to what the values of `env` can. If it is not given, they can refer to parameters.
  std::optional<bool> expand;

  /// How many tasks it has; for a gang, on its first option.
  [[nodiscard]] size_t task_count() const;
  /// For work that is done a few jobs at a time: how many plain jobs this one counts as, for its separate ranges.
  [[nodiscard]] size_t weight() const {
    constexpr size_t ranges_like_a_job = 16;
    return 1 + indices.size() / ranges_like_a_job;
  }
  /// Without adding up its ranges, which may be many.
  [[nodiscard]] bool has_one_task() const { return indices.size() == 1 && task_count() == 1; }
  /// How many tasks a replica has, on the first option.
  [[nodiscard]] TaskIndex width() const { return gang ? static_cast<TaskIndex>(options.front().ranks()) : 1; }
  /// Only if every option has as many ranks can tasks be numbered across replicas.
  [[nodiscard]] bool can_replicate() const;
  /// The tasks that start and stop together with this one.
  [[nodiscard]] Range gang_of(TaskIndex task) const;
  [[nodiscard]] Range gangs_of(Range tasks) const;
};

/// What the job's tasks keep of their submitter's environment at a site. `is_local` if that has the submitter's files.
Variables variables_sent_to_site(const Job& job, Variables environment, bool is_local);

/// What is wanted, for people: "4 ranks, each 1 gpu; 8 cpus".
std::string describe(const Group& group);
std::string describe(const Option& option);

}  // namespace allot
