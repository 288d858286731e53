#include "store/parameter_store.h"

namespace allot {
namespace {

/// The migration to format 2 has this number too.
constexpr TaskIndex lines_in_a_page = 256;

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

void ParameterStore::put(JobId job, size_t number, const std::string& page) {
  database_.change("REPLACE INTO parameters VALUES (?, ?, ?)", job, number, page);
}

std::map<TaskIndex, Tree> ParameterStore::page_with(JobId job, TaskIndex task) const {
  constexpr auto sql = "SELECT lines FROM parameters WHERE job = ? AND page = ? AND json_valid(lines)";
  Tree page = database_.value<Tree>(sql, job, task / lines_in_a_page).value_or(Tree::map());
  std::map<TaskIndex, Tree> lines;
  for (Tree& line : page.children()) lines.emplace(leading_number(line.key()).value_or(0), std::move(line));
  return lines;
}

TaskIndex ParameterStore::count(JobId job) const {
  const auto last = database_.value<TaskIndex>("SELECT page FROM parameters WHERE job = ? ORDER BY page DESC", job);
  const std::map<TaskIndex, Tree> lines = page_with(job, last.value_or(0) * lines_in_a_page);
  if (lines.empty()) reject("the last lines of 'each' are missing");
  return lines.rbegin()->first + 1;
}

}  // namespace allot
