#pragma once

#include "records/changes.h"
#include "store/parameter_store.h"
#include "store/submission_store.h"
#include "store/task_store.h"

namespace allot {

/// What it takes to make a job again.
struct Definition {
  SubmissionId submission{};
  std::vector<Prerequisite> prerequisites;
  std::optional<Console> console;  ///< Set while the job belongs to an `allot run`.
  Tree document;
  std::string time_source;  ///< The limit that gave the document its `time`, if one did.
  TaskIndex lines = 0;      ///< How many of `each` are stored. The document may then have only a sample of them.
};

/// What else is shown of a job, or needed once it has ended, without reading its document.
struct JobDetails {
  std::optional<Duration> time;  ///< The longest of its options'.
  std::string workdir;
  std::string notify;
  Strings parameter_names;
  std::vector<Axis> grid;
  bool gang = false;
};

/// A definition with what lists show of its job, as it is stored. Any thread can make one, and it is small.
struct DefinitionRow {
  DefinitionRow(const Definition& definition, const Job& job, Strings parameter_names);

  std::string name;
  std::string options;
  std::string command;
  int priority;
  std::string tenant;
  std::optional<std::string> console;
  std::string document;
  std::string time_source;
  std::string details;
  std::string snapshot;
};

/// Roughly, with the pages of its `each`, its state and the runs of its tasks.
Bytes size_in_store(const DefinitionRow& row, const Strings& pages, const Job& job);

/// Who cancelled some tasks, and why. It is empty where their owner did so without a reason.
struct Cancellation {
  std::string by;  ///< An account, or a limit.
  std::string reason;
  Time at{};

  bool operator==(const Cancellation&) const = default;
};

struct JobRecord {
  JobId id{};
  std::string name;  ///< Empty if it was given none.
  Strings options;
  Strings command;
  int priority = 0;
  State state = State::queued;
  TaskCounts counts;
  Progress progress;
  std::optional<Time> ended_at;
  std::string user;
  std::string tenant;
  std::string defect;  ///< Why it could not be read, if it failed for that.
};

struct JobFilter {
  JobId after{};
  JobId before{};
  std::vector<State> states;  ///< Empty for any.
  std::string search;         ///< An id, or part of a name, user or tenant; for a job without a name, of its command.
  std::optional<std::string> searcher;  ///< The only user whose commands are searched.
  bool oldest_first = false;
  std::string user;    ///< Empty for anyone's.
  std::string tenant;  ///< Empty for any.
};

// These names are stored: add to them, never rename.
BOOST_DESCRIBE_STRUCT(Progress, (),
                      (submitted_at, eligible_at, started, cancelled, expired, replicas, excused, retried_at,
                       started_at, holdup, consumption))
BOOST_DESCRIBE_STRUCT(Holdup, (), (held, blocked_by, skipped_for))
BOOST_DESCRIBE_STRUCT(JobDetails, (), (time, workdir, notify, parameter_names, grid, gang))

/// Jobs: the document that each was submitted as, its state, and the states of its tasks.
class JobStore {
 public:
  explicit JobStore(Database& database) : database_(database) {}

  /// Returns the first of so many ids in a row, which no job has had.
  JobId reserve_ids(size_t count);
  /// A new job is not found or listed before its state comes, with a `record`.
  void define(JobId id, SubmissionId submission, const std::vector<Prerequisite>& prerequisites,
              const DefinitionRow& row);
  void record(const Changes::JobUpdate& update, Time now);
  void put_console(JobId id, const Console& console);
  /// In place of any that the tasks had.
  void put_cancellation(JobId id, Range tasks, const Cancellation& cancellation);
  /// Fails the tasks that have not ended, and the job.
  void give_up(JobId id, const std::string& defect, Time now);

  [[nodiscard]] Definition definition(JobId id) const;
  [[nodiscard]] std::string time_source(JobId id) const;
  [[nodiscard]] JobDetails details(JobId id) const;
  /// Nothing if the job is not even defined.
  [[nodiscard]] std::optional<std::vector<Prerequisite>> prerequisites(JobId id) const;
  [[nodiscard]] SubmissionId submission_of(JobId id) const;
  /// The job that the user submitted last.
  [[nodiscard]] std::optional<JobId> newest_of(const std::string& user) const;
  [[nodiscard]] std::optional<JobRecord> find(JobId id) const;
  [[nodiscard]] Progress progress(JobId id) const;
  [[nodiscard]] std::vector<JobRecord> list(const JobFilter& filter, size_t limit) const;
  /// The filter, narrowed to the first so many jobs that a list would have to look at.
  [[nodiscard]] JobFilter narrowed(JobFilter filter, size_t count) const;
  [[nodiscard]] RangeMap<Cancellation> cancellations(JobId id) const;
  [[nodiscard]] std::vector<JobId> unfinished() const;
  /// Those that are defined, and have no state yet.
  [[nodiscard]] std::vector<JobId> unrecorded(SubmissionId submission) const;

 private:
  Database& database_;
  TaskStore tasks_{database_};
};

}  // namespace allot
