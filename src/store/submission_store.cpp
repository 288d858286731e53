#include "store/submission_store.h"

namespace allot {
namespace {

/// Options, groups, steps and the lines of `each` can have one too.
Tree without_env(Tree tree) {
  if (tree.is_map()) tree.erase("env");
  for (Tree& child : tree.children()) child = without_env(std::move(child));
  return tree;
}

}  // namespace

SubmissionId SubmissionStore::add(const std::string& key, SubmissionRecord record) {
  const std::string variables = to_json(std::exchange(record.context.environment, {}));
  auto environment = database_.value<std::int64_t>("SELECT id FROM environments WHERE digest = sha256(?)", variables);
  if (!environment) environment = database_.change("INSERT INTO environments VALUES (NULL, sha256(?1), ?1)", variables);
  return SubmissionId{database_.change(
      "INSERT INTO submissions VALUES (NULL, ?, NULLIF(?, ''), ?, ?, ?, NULLIF(?, ''), 'storing')", record.user, key,
      record.direct_site, record.context, environment, record.parent ? to_string(*record.parent) : "")};
}

void SubmissionStore::set_stage(SubmissionId id, SubmissionStage stage) {
  database_.change("UPDATE submissions SET stage = ? WHERE id = ?", stage, id);
}

void SubmissionStore::remove_incomplete() {
  for (const SubmissionId id : in_stage(SubmissionStage::storing)) {
    database_.change("DELETE FROM parameters WHERE job IN (SELECT job FROM definitions WHERE submission = ?)", id);
    database_.change("DELETE FROM inputs WHERE job IN (SELECT job FROM definitions WHERE submission = ?)", id);
    database_.change("DELETE FROM definitions WHERE submission = ?", id);
    remove(id);
  }
}

void SubmissionStore::remove(SubmissionId id) {
  erase_environment(id);
  database_.change("DELETE FROM submissions WHERE id = ?", id);
}

void SubmissionStore::erase_env(SubmissionId id, JobSpan jobs) {
  constexpr auto with_env = R"sql(
    SELECT job FROM definitions WHERE submission = ? AND job BETWEEN ? AND ? AND instr(document, '"env":'))sql";
  for (const JobId job : database_.values<JobId>(with_env, id, jobs.first, jobs.last)) {
    const auto document = database_.value<Tree>("SELECT document FROM definitions WHERE job = ?", job);
    database_.change("UPDATE definitions SET document = ? WHERE job = ?", without_env(document.value_or(Tree())), job);
  }
}

void SubmissionStore::erase_environment(SubmissionId id) {
  const auto environment = database_.value<std::int64_t>("SELECT environment FROM submissions WHERE id = ?", id);
  database_.change("UPDATE submissions SET environment = NULL WHERE id = ?", id);
  database_.change(
      "DELETE FROM environments WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM submissions WHERE environment = ?1)",
      environment);
}

SubmissionRecord SubmissionStore::at(SubmissionId id) const {
  Rows rows = database_.query(
      "SELECT user, direct_site, context, coalesce(variables, '{}'), parent FROM submissions s "
      "LEFT JOIN environments e ON e.id = environment WHERE s.id = ?",
      id);
  if (!rows.next()) throw StoreError("the store lacks the submission of a job");
  SubmissionRecord record;
  rows.read(record.user, record.direct_site, record.context, record.context.environment);
  if (const auto parent = rows.column<std::optional<std::string>>()) record.parent = parse_reference(*parent);
  return record;
}

Context SubmissionStore::bare_context(SubmissionId id) const {
  return database_.value<Context>("SELECT context FROM submissions WHERE id = ?", id).value_or(Context{});
}

std::string SubmissionStore::user_of(SubmissionId id) const {
  return database_.value<std::string>("SELECT user FROM submissions WHERE id = ?", id).value_or("");
}

std::string SubmissionStore::direct_site(SubmissionId id) const {
  return database_.value<std::string>("SELECT direct_site FROM submissions WHERE id = ?", id).value_or("");
}

std::optional<SubmissionId> SubmissionStore::with_key(const std::string& user, const std::string& key) const {
  return database_.value<SubmissionId>("SELECT id FROM submissions WHERE user = ? AND key = ?", user, key);
}

std::vector<SubmissionId> SubmissionStore::in_stage(SubmissionStage stage) const {
  return database_.values<SubmissionId>("SELECT id FROM submissions WHERE stage = ?", stage);
}

SubmissionStage SubmissionStore::stage_of(SubmissionId id) const {
  return database_.value<SubmissionStage>("SELECT stage FROM submissions WHERE id = ?", id)
      .value_or(SubmissionStage::queued);
}

std::optional<JobSpan> SubmissionStore::jobs_of(SubmissionId id) const {
  const auto first = database_.value<JobId>("SELECT job FROM definitions WHERE submission = ? ORDER BY job", id);
  const auto last = database_.value<JobId>("SELECT job FROM definitions WHERE submission = ? ORDER BY job DESC", id);
  return first && last ? std::optional(JobSpan{*first, *last}) : std::nullopt;
}

bool SubmissionStore::may_run_again(SubmissionId id, JobSpan jobs) const {
  constexpr auto sql = R"sql(
    SELECT 1 FROM definitions LEFT JOIN jobs ON id = job WHERE submission = ? AND job BETWEEN ? AND ?
    AND (ended_at IS NULL OR counts ->> 'failed' > 0 OR counts ->> 'cancelled' > 0
         OR job IN (SELECT job FROM notifications WHERE problem IS NULL)) ORDER BY job DESC)sql";
  return database_.value<int>(sql, id, jobs.first, jobs.last).has_value();
}

std::set<SubmissionId> SubmissionStore::of_jobs(const std::vector<JobId>& jobs) const {
  const auto ids = database_.values<SubmissionId>(
      "SELECT submission FROM json_each(?) JOIN definitions ON job = CAST(value AS INTEGER)", jobs);
  return {ids.begin(), ids.end()};
}

std::set<SubmissionId> SubmissionStore::with_environment() const {
  const auto ids = database_.values<SubmissionId>("SELECT id FROM submissions WHERE environment IS NOT NULL");
  return {ids.begin(), ids.end()};
}

}  // namespace allot
