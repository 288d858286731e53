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

Children read_children() {
  Children children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    const std::string stat = is_digit(name.front()) ? read_file(entry->path() / "stat").value_or("") : "";
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent) children.emplace(parent, std::stoi(name));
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

std::vector<pid_t> processes_marked(std::string_view entry) {
  const Children children = read_children();
  const std::string wanted = '\0' + std::string(entry) + '\0';
  std::set<pid_t> found;
  for (const auto& [parent, pid] : children) {
    const std::string environment = '\0' + read_file(fmt::format("/proc/{}/environ", pid)).value_or("");
    if (environment.find(wanted) != std::string::npos && found.insert(pid).second)
      add_descendants(children, pid, found);
  }
  return {found.begin(), found.end()};
}

}  // namespace allot
