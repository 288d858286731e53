#include "store/file_store.h"

namespace allot {

void FileStore::add_snapshot(const std::string& user, const std::string& manifest, Time kept_until) {
  database_.change("REPLACE INTO snapshots VALUES (?, ?, ?)", user, manifest, kept_until);
}

void FileStore::put_inputs(JobId job, const std::string& manifest) {
  database_.change("REPLACE INTO inputs VALUES (?, ?)", job, manifest);
  database_.change(
      "UPDATE snapshots SET kept_until = 0 WHERE manifest = ? AND user = "
      "(SELECT user FROM definitions JOIN submissions ON id = submission WHERE job = ?)",
      manifest, job);
}

void FileStore::put_outputs(JobId job, const std::string& user, const TaskOutputs& outputs) {
  database_.change("REPLACE INTO outputs VALUES (?, ?, ?, ?, ?, ?, ?)", job, outputs.task, outputs.attempt,
                   outputs.manifest, outputs.files, outputs.size, user);
}

void FileStore::remove_unused_snapshots(Time now) {
  database_.change("DELETE FROM snapshots WHERE kept_until < ? AND manifest NOT IN (SELECT manifest FROM inputs)", now);
}

bool FileStore::has_snapshot(const std::string& user, const std::string& manifest) const {
  return database_.value<int>("SELECT 1 FROM snapshots WHERE user = ? AND manifest = ?", user, manifest).has_value();
}

std::vector<TaskOutputs> FileStore::outputs(JobId job, Range tasks, size_t limit) const {
  constexpr auto sql =
      "SELECT task, attempt, manifest, files, size FROM outputs WHERE job = ? AND task >= ? AND task < ? "
      "ORDER BY task LIMIT ?";
  std::vector<TaskOutputs> all;
  for (Rows rows = database_.query(sql, job, tasks.first, tasks.end, limit); rows.next();) {
    TaskOutputs& each = all.emplace_back();
    rows.read(each.task, each.attempt, each.manifest, each.files, each.size);
  }
  return all;
}

Strings FileStore::manifests_of(const std::string& user, const std::string& after, size_t limit) const {
  constexpr auto sql = R"sql(
    SELECT manifest FROM snapshots WHERE user = ?1 AND manifest > ?2
    UNION SELECT manifest FROM outputs WHERE user = ?1 AND manifest > ?2 ORDER BY manifest LIMIT ?3)sql";
  return database_.values<std::string>(sql, user, after, limit);
}

}  // namespace allot
