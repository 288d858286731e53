#include "store/prune_store.h"

#include "store/job_store.h"

namespace allot {
namespace {

constexpr int jobs_looked_at = 100;
constexpr int rows_removed = 500;
constexpr int large_rows_removed = 20;

constexpr auto is_old =
    "(ended_at < ?1 AND NOT EXISTS (SELECT 1 FROM notifications n WHERE n.job = jobs.id AND problem IS NULL))";

/// A table in which one job can have very many rows.
struct Remains {
  std::string_view table;
  std::string_view key;  ///< Tells the job's rows apart, or nearly.
  int at_once = rows_removed;
};

constexpr std::array<Remains, 6> all_remains{{{"task_runs", "first"},
                                              {"task_progress", "task"},
                                              {"outputs", "task"},
                                              {"log_gaps", "attempt"},
                                              {"cancellations", "rowid"},
                                              {"parameters", "rowid", large_rows_removed}}};

/// For a query of each job's id, and of whether it is wanted.
std::vector<JobId> wanted_among(Rows rows, std::optional<JobId>& cursor) {
  std::vector<JobId> wanted;
  for (cursor.reset(); rows.next();) {
    cursor = rows.column<JobId>();
    if (rows.column<bool>()) wanted.push_back(*cursor);
  }
  return wanted;
}

}  // namespace

std::vector<JobId> PruneStore::followers_that_stay(Time ended_before, std::optional<JobId>& cursor) const {
  static const std::string sql = fmt::format(
      "SELECT job, prerequisites != '[]' AND {} IS NOT TRUE FROM definitions LEFT JOIN jobs ON id = job "
      "WHERE job > ?2 ORDER BY job LIMIT ?3",
      is_old);
  return wanted_among(database_.query(sql, ended_before, cursor, jobs_looked_at), cursor);
}

std::vector<JobId> PruneStore::old_jobs(Time ended_before, std::optional<JobId>& cursor) const {
  static const std::string sql =
      fmt::format("SELECT id, {} IS TRUE FROM jobs WHERE id < ?2 ORDER BY id DESC LIMIT ?3", is_old);
  return wanted_among(database_.query(sql, ended_before, cursor, jobs_looked_at), cursor);
}

std::vector<JobId> PruneStore::handed_over() const {
  return database_.values<JobId>("SELECT DISTINCT CAST(record ->> 'job' AS INTEGER) FROM handovers");
}

void PruneStore::remove(JobId job) {
  const SubmissionId submission = JobStore(database_).submission_of(job);
  database_.change("INSERT INTO removed_jobs VALUES (?)", job);
  database_.change("DELETE FROM jobs WHERE id = ?", job);
  for (const auto* table : {"definitions", "editions", "former_parameters", "inputs", "log_sizes", "notifications"})
    database_.change(fmt::format("DELETE FROM {} WHERE job = ?", table), job);
  SubmissionStore submissions(database_);
  submissions.jobs_of(submission) ? submissions.set_stage(submission, SubmissionStage::pruned)
                                  : submissions.remove(submission);
}

std::optional<JobId> PruneStore::job_with_remains() const {
  return database_.value<JobId>("SELECT job FROM removed_jobs");
}

std::optional<AttemptId> PruneStore::first_attempt(JobId job) const {
  return database_.value<AttemptId>("SELECT id FROM attempts WHERE job = ? ORDER BY id", job);
}

bool PruneStore::remove_some_remains(JobId job) {
  for (const auto& [table, key, at_once] : all_remains) {
    database_.change(
        fmt::format("DELETE FROM {0} WHERE job = ?1 AND {1} IN (SELECT {1} FROM {0} WHERE job = ?1 LIMIT ?2)", table,
                    key),
        job, at_once);
    if (database_.rows_changed() >= at_once) return true;
  }
  database_.change("DELETE FROM removed_jobs WHERE job = ?", job);
  return false;
}

bool PruneStore::remove_some_leftovers(Time ended_before) {
  database_.change(
      "DELETE FROM reservations WHERE id IN (SELECT id FROM reservations WHERE released AND attempts = 0 LIMIT ?)",
      rows_removed);
  if (database_.rows_changed() > 0) return true;
  database_.change("DELETE FROM pilots WHERE id IN (SELECT id FROM pilots WHERE ended_at < ? LIMIT ?)", ended_before,
                   large_rows_removed);
  return database_.rows_changed() > 0;
}

}  // namespace allot
