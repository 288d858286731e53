#pragma once

#include <set>

#include "model/context.h"
#include "model/job.h"
#include "store/sqlite/database.h"
#include "syntax/model_codec.h"

namespace allot {

enum class SubmissionId : std::int64_t {};

/// A large submission takes several commits. This tells the next server what to do with one that was under way.
enum class SubmissionStage : std::uint8_t {
  storing,    ///< Some of its jobs are defined. None counts.
  admitting,  ///< All are defined, and all count, though some have no state yet.
  queued,
  pruned,  ///< Some of its jobs have been removed.
};

// These names are stored: add to them, never rename.
BOOST_DESCRIBE_ENUM(SubmissionStage, storing, admitting, queued, pruned)

/// From `first` to `last`, both included.
struct JobSpan {
  JobId first{};
  JobId last{};
};

struct SubmissionRecord {
  std::string user;
  std::string direct_site;  ///< The document, in JSON, of the site whose engine gets its jobs; else empty.
  Context context;
  std::optional<Reference> parent;  ///< The task that made it.
};

/// Who submitted jobs, and from where. Submissions with equal environments share one copy.
class SubmissionStore {
 public:
  explicit SubmissionStore(Database& database) : database_(database) {}

  /// In the stage `storing`.
  SubmissionId add(const std::string& key, SubmissionRecord record);
  void set_stage(SubmissionId id, SubmissionStage stage);
  /// Removes those in the stage `storing`, with their definitions.
  void remove_incomplete();
  /// For one that has no job left.
  void remove(SubmissionId id);
  /// Erases `env` from the documents of these of its jobs.
  void erase_env(SubmissionId id, JobSpan jobs);
  void erase_environment(SubmissionId id);

  [[nodiscard]] SubmissionRecord at(SubmissionId id) const;
  /// Without its environment.
  [[nodiscard]] Context bare_context(SubmissionId id) const;
  [[nodiscard]] std::string user_of(SubmissionId id) const;
  [[nodiscard]] std::string direct_site(SubmissionId id) const;
  [[nodiscard]] std::optional<SubmissionId> with_key(const std::string& user, const std::string& key) const;
  [[nodiscard]] std::vector<SubmissionId> in_stage(SubmissionStage stage) const;
  [[nodiscard]] SubmissionStage stage_of(SubmissionId id) const;
  /// Nothing if all of its jobs have been removed.
  [[nodiscard]] std::optional<JobSpan> jobs_of(SubmissionId id) const;
  /// Whether any of these of its jobs could still run or be retried, or has yet to notify.
  [[nodiscard]] bool may_run_again(SubmissionId id, JobSpan jobs) const;
  [[nodiscard]] std::set<SubmissionId> of_jobs(const std::vector<JobId>& jobs) const;
  [[nodiscard]] std::set<SubmissionId> with_environment() const;

 private:
  Database& database_;
};

}  // namespace allot
