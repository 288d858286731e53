#include <unistd.h>

#include "cli/client/client.h"
#include "cli/commands/table.h"
#include "cli/input/selectors.h"
#include "cli/output/job_output.h"
#include "cli/output/output.h"
#include "net/event_loop.h"
#include "os/terminal.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_asked_singly = 32;

/// A job that is blocked by a failure would wait for ever.
bool is_settled(const JobStatus& status) { return has_ended(status.state) || status.blocked_by; }

/// A line on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { draw(""); }

  [[nodiscard]] Duration interval() const { return visible_ ? 200ms : 30s; }

  void show(const std::vector<JobStatus>& statuses, const JobStatus& current) const {
    constexpr std::int64_t width = 24;
    TaskCounts all;
    for (const JobStatus& status : statuses) all += status.tasks;
    const auto filled = static_cast<size_t>(width * all.ended() / std::max<std::int64_t>(all.total(), 1));
    const std::string line =
        fmt::format("[{:<{}}] {}/{}  {}{}", std::string(filled, '#'), width, all.ended(), all.total(),
                    format_counts(all), current.state == State::queued ? ": " + printable(current.reason) : "");
    draw(shortened(line, std::max(own_window().columns - 1, 10)));
  }

 private:
  void draw(const std::string& line) const {
    if (visible_) std::ignore = write_all(STDERR_FILENO, "\r" + line + "\x1b[K");
  }

  bool visible_ = isatty(STDERR_FILENO) != 0;
};

/// Updates the statuses of those that have not ended. For many jobs it pages through the job list, which takes fewer
/// requests but has less detail.
void refresh(Client& client, const std::vector<Reference>& references, std::vector<JobStatus>& statuses) {
  constexpr size_t page_size = 10'000;
  std::multimap<JobId, size_t> open;
  for (size_t i = 0; i < references.size(); ++i) {
    if (!is_settled(statuses[i])) open.emplace(references[i].job, i);
  }
  while (open.size() > most_asked_singly) {
    const auto newest = static_cast<std::int64_t>(open.rbegin()->first);
    const auto page = from_tree<JobPage>(
        client.get(fmt::format("jobs?before={}&limit={}", newest + 1, std::min(open.size(), page_size))));
    const size_t before = open.size();
    for (const JobView& job : page.jobs) {
      const auto entry = open.find(parse_reference(job.id).job);
      if (entry != open.end() && !references[entry->second].task) statuses[open.extract(entry).mapped()] = {job};
    }
    if (before - open.size() < most_asked_singly) break;  // They are too far apart.
  }
  for (const auto& [job, i] : open) statuses[i] = client.status(references[i]);
}

std::vector<JobStatus> await(Client& client, const std::vector<Reference>& references, std::optional<Duration> timeout,
                             bool in_full) {
  const EventLoop clock;
  const Time deadline = timeout ? clock.now() + *timeout : never;
  std::vector<JobStatus> statuses(references.size());
  refresh(client, references, statuses);
  if (!std::ranges::all_of(statuses, is_settled)) client.post("server/resume");

  for (const JobStatus& status : statuses) {
    if (status.held) tell("{} is held, and this waits until it has been released and has ended", status.id);
  }
  const ProgressBar bar;
  // The last is likely to end last, and then one look at the rest is enough.
  for (size_t i = references.size(); i-- > 0;) {
    for (bool in_time = true; in_time && !is_settled(statuses[i]); in_time = clock.now() < deadline) {
      bar.show(statuses, statuses[i]);
      statuses[i] = client.status(references[i], std::clamp(deadline - clock.now(), Duration{}, bar.interval()));
      if (references.size() > 1) refresh(client, references, statuses);
    }
    if (clock.now() >= deadline) break;
  }
  // To ask why each of thousands still waits would take far longer than a timeout.
  for (size_t i = 0, unsettled = 0; i < references.size(); ++i) {
    const bool needs_reason =
        is_settled(statuses[i]) ? statuses[i].state != State::succeeded : ++unsettled <= most_asked_singly;
    if (statuses[i].sample.empty() && (in_full || needs_reason)) statuses[i] = client.status(references[i]);
  }
  return statuses;
}

int wait(const Arguments& arguments) {
  std::optional<Duration> timeout;
  if (arguments.has("timeout"))
    timeout = located(Location::in("--timeout"), [&] { return parse_duration(arguments.value("timeout")); });
  Client client;
  // Jobs that are picked by name or id count even if they have ended, or a quick failure would go unnoticed.
  const bool is_for_all = arguments.operands.empty() && !arguments.has("name");
  const std::vector<Reference> references = select(client, arguments, is_for_all ? unfinished : std::vector<State>{});
  if (references.empty() && !is_for_all) fail("none of your jobs matches; 'allot jobs' lists them");
  const std::vector<JobStatus> statuses = await(client, references, timeout, arguments.json());
  print_statuses(statuses, arguments.json());
  return std::ranges::all_of(statuses,
                             [](const JobStatus& status) { return status.state == State::succeeded || status.skipped; })
             ? exit_yes
             : exit_no;
}

}  // namespace

Command wait_command() {
  return {
      .name = "wait",
      .summary = "Wait for jobs or tasks to end",
      .details = fmt::format(
          R"(The exit code is 0 if all succeeded, else 1. It also ends for a job that is blocked by another's failure, and names that.
{}

Example:
  allot wait $(allot submit sweep.yaml))",
          selector_help),
      .operands = selector_operands(),
      .flags = selector_flags_and({{"timeout", "TIME", "Give up waiting after this long; the jobs go on"}}),
      .run = wait};
}

}  // namespace allot
