#include "spec/jobs/travelling_files.h"

#include <algorithm>

namespace allot {
namespace {

bool leaves_directory(const std::string& path) {
  return path.starts_with('/') || ('/' + path + '/').find("/../") != std::string::npos;
}

Strings read_path_patterns(const Fields& fields, std::string_view key) {
  const Tree* given = fields.find(key);
  if (given == nullptr) return {};
  for (const Tree& item : given->items()) {
    if (trim(read_argument(item)).empty()) reject_at(given->where(), "a path in '{}' is empty", key);
  }
  Strings patterns = fields.words(key);
  for (const std::string& pattern : patterns) {
    if (std::ranges::count(pattern, '{') != std::ranges::count(pattern, '}'))
      reject_at(given->where(), "'{}' takes no braces; list each pattern, as in *.py,*.yaml", key);
  }
  if (!patterns.empty() && std::ranges::all_of(patterns, [](const auto& each) { return each.starts_with('!'); }))
    reject_at(given->where(), "'{}' only leaves files out; also name what to take, such as .", key);
  return patterns;
}

}  // namespace

void read_travelling_files(const Fields& fields, Job& job) {
  job.inputs = read_path_patterns(fields, "inputs");
  job.outputs = read_path_patterns(fields, "outputs");
  job.snapshot = fields.text("snapshot");
  for (const std::string& pattern : job.outputs) {
    if (leaves_directory(pattern) || pattern.starts_with("~/"))
      reject_at(fields.find("outputs")->where(), "the output {} is outside the task's directory; give a relative path",
                quote(pattern));
  }
  if ((!job.inputs.empty() || !job.snapshot.empty()) && leaves_directory(job.workdir))
    reject_at(fields.find("workdir")->where(),
              "a job with 'inputs' runs in a copy of them, so its workdir must be a relative path among them, not {}",
              quote(job.workdir));
}

}  // namespace allot
