#include "os/process_table.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <map>
#include <set>
#include <sstream>

#include "model/error.h"
#include "model/text.h"
#include "os/files.h"

namespace allot {
namespace {

using Children = std::multimap<pid_t, pid_t>;

std::string read_about(pid_t pid, std::string_view file) {
  return read_file(fmt::format("/proc/{}/{}", pid, file)).value_or("");
}

/// 0 if it is gone.
pid_t parent_of(pid_t pid) {
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  const std::string stat = read_about(pid, "stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

std::optional<std::string> own_value(pid_t pid, std::string_view name) {
  const std::string environment = '\0' + read_about(pid, "environ");
  const size_t found = environment.find('\0' + std::string(name) + '=');
  if (found == std::string::npos) return std::nullopt;
  const size_t start = found + name.size() + 2;
  return environment.substr(start, environment.find('\0', start) - start);
}

Children read_children() {
  Children children;
  for (const Path& entry : list_directory("/proc")) {
    if (const auto pid = leading_number(entry.filename().native()))
      children.emplace(parent_of(static_cast<pid_t>(*pid)), *pid);
  }
  return children;
}

void add_descendants(const Children& children, pid_t root, std::set<pid_t>& found) {
  for (std::vector<pid_t> open{root}; !open.empty();) {
    const auto [first, last] = children.equal_range(open.back());
    open.pop_back();
    for (auto child = first; child != last; ++child) {
      if (found.insert(child->second).second) open.push_back(child->second);
    }
  }
}

}  // namespace

void adopt_orphans() { checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper"); }

std::vector<pid_t> own_descendants() {
  std::set<pid_t> found;
  add_descendants(read_children(), getpid(), found);
  return {found.begin(), found.end()};
}

std::vector<pid_t> processes_marked(std::string_view name, std::string_view value) {
  const Children children = read_children();
  std::set<pid_t> found;
  for (const auto& [parent, pid] : children) {
    if (own_value(pid, name) == value && found.insert(pid).second) add_descendants(children, pid, found);
  }
  return {found.begin(), found.end()};
}

std::string name_of_process(pid_t pid) { return std::string(trim(read_about(pid, "comm"))); }

std::string inherited_value(pid_t pid, std::string_view name) {
  for (; pid > 0; pid = parent_of(pid)) {
    if (auto value = own_value(pid, name)) return std::move(*value);
  }
  return "";
}

}  // namespace allot
