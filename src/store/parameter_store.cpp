#include "store/parameter_store.h"

#include "syntax/model_codec.h"

namespace allot {
namespace {

/// The migration to format 2 has this number too.
constexpr TaskIndex lines_in_a_page = 256;
constexpr int pages_removed_at_once = 20;

constexpr auto is_not_former = "p.edition NOT IN (SELECT edition FROM former_parameters WHERE job = p.job)";

}  // namespace

Strings ParameterStore::pages_of(const Tree& document) {
  const Tree* each = document.find("each");
  Strings pages;
  for (TaskIndex task = 0; const Tree& line : each == nullptr ? std::span<const Tree>{} : each->items()) {
    if (task % lines_in_a_page == 0) pages.emplace_back();
    std::string& page = pages.back();
    append_json(page += fmt::format(R"({}"{}":)", page.empty() ? '{' : ',', task++), line);
  }
  for (std::string& page : pages) page += '}';
  return pages;
}

Bytes ParameterStore::size_of(const Strings& pages) {
  Bytes size = 0;
  for (const std::string& page : pages) size += std::ssize(page);
  return size;
}

void ParameterStore::put(JobId job, size_t number, const std::string& page, Edition edition) {
  database_.change("INSERT INTO parameters VALUES (?, ?, ?, ?)", job, edition, number, page);
}

Edition ParameterStore::begin_edition(JobId job) {
  database_.change("INSERT INTO editions VALUES (?, 0, 1) ON CONFLICT DO UPDATE SET newest = newest + 1", job);
  return database_.value<Edition>("SELECT newest FROM editions WHERE job = ?", job).value_or(Edition{});
}

Edition ParameterStore::exchange_edition(JobId job, Edition edition) {
  const Edition former = edition_of(job);
  database_.change("UPDATE editions SET current = ? WHERE job = ?", edition, job);
  return former;
}

void ParameterStore::keep_for_past_attempts(JobId job, AttemptId next, const std::vector<Axis>& grid) {
  constexpr auto sql = R"sql(
    INSERT INTO former_parameters SELECT ?1, ?2, ?3, ?4 WHERE EXISTS (SELECT 1 FROM attempts
      WHERE job = ?1 AND id >= (SELECT coalesce(max(until), 0) FROM former_parameters WHERE job = ?1)))sql";
  database_.change(sql, job, next, edition_of(job), grid);
}

bool ParameterStore::remove_some(JobId job, Edition edition) {
  static const std::string sql = fmt::format(
      "DELETE FROM parameters WHERE rowid IN "
      "(SELECT rowid FROM parameters p WHERE job = ? AND edition = ? AND {} LIMIT ?)",
      is_not_former);
  database_.change(sql, job, edition, pages_removed_at_once);
  return database_.rows_changed() == pages_removed_at_once;
}

void ParameterStore::remove_spare_editions() {
  database_.change(
      fmt::format("DELETE FROM parameters WHERE rowid IN (SELECT p.rowid FROM editions CROSS JOIN parameters p "
                  "USING (job) WHERE edition != current AND {})",
                  is_not_former));
}

std::vector<FormerParameters> ParameterStore::former(JobId job) const {
  std::vector<FormerParameters> all;
  for (Rows rows =
           database_.query("SELECT until, edition, grid FROM former_parameters WHERE job = ? ORDER BY until", job);
       rows.next();) {
    auto& [until, edition, grid] = all.emplace_back();
    rows.read(until, edition, grid);
  }
  return all;
}

Edition ParameterStore::edition_of(JobId job) const {
  return database_.value<Edition>("SELECT current FROM editions WHERE job = ?", job).value_or(Edition{});
}

std::map<TaskIndex, Tree> ParameterStore::page_with(JobId job, TaskIndex task, Edition edition) const {
  constexpr auto sql = "SELECT lines FROM parameters WHERE job = ? AND edition = ? AND page = ? AND json_valid(lines)";
  Tree page = database_.value<Tree>(sql, job, edition, task / lines_in_a_page).value_or(Tree::map());
  std::map<TaskIndex, Tree> lines;
  for (Tree& line : page.children()) lines.emplace(leading_number(line.key()).value_or(0), std::move(line));
  return lines;
}

TaskIndex ParameterStore::count(JobId job) const {
  const auto last = database_.value<TaskIndex>(
      "SELECT page FROM parameters WHERE job = ? AND edition = ? ORDER BY page DESC", job, edition_of(job));
  const std::map<TaskIndex, Tree> lines = page_with(job, last.value_or(0) * lines_in_a_page, edition_of(job));
  if (lines.empty()) reject("the last lines of 'each' are missing");
  return lines.rbegin()->first + 1;
}

}  // namespace allot
