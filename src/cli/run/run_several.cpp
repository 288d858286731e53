#include "cli/run/run_several.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/output/output.h"
#include "cli/run/attached.h"
#include "os/files.h"
#include "spec/jobs/job_file.h"
#include "syntax/codec.h"

namespace allot {
namespace {

struct Member {
  Submission submission;
  std::set<size_t> awaited;  ///< Positions of others.
  bool started = false;
};

/// A name in `after` means something only within one submission, so it becomes a position here.
std::vector<Member> members_of(const Submission& all) {
  std::vector<Member> members;
  std::multimap<std::string, size_t> by_name;
  for (JobDocument document : all.jobs) {
    const Job job = read_job(document.job).job;
    Member member;
    Strings others;
    for (const Dependency& each : job.after) {
      const auto [first, last] = by_name.equal_range(each.on);
      if (each.condition != After::success && first != last)
        reject("'run' has only 'after' between its jobs; 'submit' has '{}'", each.key());
      std::for_each(first, last, [&](const auto& entry) { member.awaited.insert(entry.second); });
      if (first == last && each.condition == After::success) others.push_back(each.on);
    }
    document.job.set("after", to_tree(others));
    member.submission = {fmt::format("{}-{}", all.key, members.size()), {std::move(document)}, all.context, all.lossy};
    by_name.emplace(job.name, members.size());
    members.push_back(std::move(member));
  }
  return members;
}

pid_t fork_run(Submission submission, bool quiet) {
  const pid_t child = fork();
  if (child < 0) fail_to("start a process");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO);
  run_attached(std::move(submission), {.is_quiet = quiet});
}

}  // namespace

int run_several(const Submission& all, bool quiet) {
  constexpr size_t most_at_once = 256;
  std::vector<Member> members = members_of(all);
  std::map<pid_t, size_t> running;
  int verdict = 0;
  while (true) {
    for (size_t i = 0; i < members.size() && verdict == 0 && running.size() < most_at_once; ++i) {
      if (members[i].awaited.empty() && !std::exchange(members[i].started, true))
        running[fork_run(std::move(members[i].submission), quiet)] = i;
    }
    int status = 0;
    const pid_t ended = running.empty() ? -1 : waitpid(-1, &status, 0);
    if (ended < 0) return verdict;
    const auto entry = running.extract(ended);
    if (!entry || verdict != 0) continue;
    verdict = WIFEXITED(status) ? WEXITSTATUS(status) : signal_codes + WTERMSIG(status);
    for (Member& member : members) member.awaited.erase(entry.mapped());
    for (const auto& [other, position] : running) {
      if (verdict != 0) kill(other, SIGTERM);
    }
  }
}

}  // namespace allot
