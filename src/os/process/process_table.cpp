#include "os/process/process_table.h"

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

Children read_children() {
  Children children;
  for (const Path& entry : list_directory("/proc")) {
    if (const auto pid = leading_number(entry.filename().native()))
      children.emplace(parent_of(static_cast<pid_t>(*pid)), *pid);
  }
  return children;
}

/// Has at least the descendants of `root`. Where the kernel lists children, that costs only as much as there are, which
/// matters when hundreds of supervisors ask at once.
Children read_children_under(pid_t root) {
  static const bool are_listed = access("/proc/thread-self/children", R_OK) == 0;
  if (!are_listed) return read_children();
  Children children;
  for (std::vector<pid_t> open{root}; !open.empty();) {
    const pid_t parent = open.back();
    open.pop_back();
    for (const Path& thread : list_directory(fmt::format("/proc/{}/task", parent))) {
      std::istringstream listed(read_file(thread / "children").value_or(""));
      for (pid_t child = 0; listed >> child; open.push_back(child)) children.emplace(parent, child);
    }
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

bool has_in_mask(pid_t pid, const char* mask, int signal) {
  return (std::strtoull(status_of_process(pid)[mask].c_str(), nullptr, 16) >> (signal - 1)) % 2 == 1;
}

}  // namespace

void adopt_orphans(bool adopt) { checked(prctl(PR_SET_CHILD_SUBREAPER, adopt ? 1 : 0), "become a subreaper"); }

std::vector<pid_t> own_descendants() {
  std::set<pid_t> found;
  add_descendants(read_children_under(getpid()), getpid(), found);
  return {found.begin(), found.end()};
}

std::vector<pid_t> processes_under(const std::function<bool(pid_t)>& is_root) {
  const Children children = read_children();
  std::set<pid_t> found;
  for (const auto& [parent, pid] : children) {
    if (is_root(pid) && found.insert(pid).second) add_descendants(children, pid, found);
  }
  return {found.begin(), found.end()};
}

std::string read_about(pid_t pid, std::string_view file) {
  return read_file(fmt::format("/proc/{}/{}", pid, file)).value_or("");
}

Variables environment_of(pid_t pid) {
  Variables environment;
  std::istringstream entries(read_about(pid, "environ"));
  for (std::string entry; std::getline(entries, entry, '\0');) add_variable(environment, entry);
  return environment;
}

std::string pipe_at(pid_t pid, int fd) {
  std::error_code ignored;
  const std::string link = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid, fd), ignored);
  return link.starts_with("pipe:") ? link : "";
}

bool any_finishes_a_pipe(const std::string& inherited_pipe) {
  std::set<std::string> read;
  std::set<std::string> fed{"", inherited_pipe};
  for (const pid_t pid : own_descendants()) {
    read.insert(pipe_at(pid, STDIN_FILENO));
    fed.insert(pipe_at(pid, STDOUT_FILENO));
  }
  return !std::ranges::includes(fed, read);
}

Variables status_of_process(pid_t pid) {
  Variables status;
  for (const std::string& line : split(read_about(pid, "status"), "\n")) {
    const size_t colon = line.find(':');
    status.emplace(line.substr(0, colon), trim(std::string_view(line).substr(colon + 1)));
  }
  return status;
}

bool ignores_signal(pid_t pid, int number) { return has_in_mask(pid, "SigIgn", number); }

std::vector<pid_t> nearest_handlers_of(pid_t pid, int number) {
  const Children children = read_children_under(pid);
  std::vector<pid_t> found;
  for (std::vector<pid_t> open{pid}; !open.empty();) {
    const pid_t next = open.back();
    open.pop_back();
    if (has_in_mask(next, "SigCgt", number)) {
      found.push_back(next);
      continue;
    }
    for (auto [child, last] = children.equal_range(next); child != last; ++child) open.push_back(child->second);
  }
  return found;
}

std::string name_of_process(pid_t pid) { return std::string(trim(read_about(pid, "comm"))); }

std::string inherited_value(pid_t pid, std::string_view name) {
  for (; pid > 0; pid = parent_of(pid)) {
    const Variables environment = environment_of(pid);
    if (const auto found = environment.find(name); found != environment.end()) return found->second;
  }
  return "";
}

Duration cpu_time_of(pid_t pid) {
  // Counted from the state, which follows the name: utime, stime, cutime and cstime.
  constexpr size_t first = 11;
  constexpr size_t end = 15;
  const std::string stat = read_about(pid, "stat");
  const Strings fields = split(stat.substr(stat.rfind(')') + 1), " ");
  std::int64_t ticks = 0;
  for (size_t i = first; i < std::min(end, fields.size()); ++i) ticks += leading_number(fields[i]).value_or(0);
  return Duration(std::chrono::seconds(ticks)) / sysconf(_SC_CLK_TCK);
}

/// Only the proportional size tells shared pages apart, but the kernel has to walk all pages for it.
Bytes memory_of(const std::vector<pid_t>& pids) {
  const auto kibibytes = [](const std::string& file, std::string_view key) {
    const size_t found = file.find(key);
    return found == std::string::npos ? 0 : leading_number(trim(file.substr(found + key.size()))).value_or(0);
  };
  Bytes total = 0;
  for (const pid_t pid : pids)
    total += pids.size() == 1 ? kibibytes(read_about(pid, "status"), "\nVmRSS:")
                              : kibibytes(read_about(pid, "smaps_rollup"), "\nPss:");
  return total * 1024;
}

}  // namespace allot
