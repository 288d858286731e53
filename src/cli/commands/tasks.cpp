#include "cli/client.h"
#include "cli/command.h"
#include "cli/job_output.h"
#include "cli/output.h"

namespace allot {
namespace {

int show_tasks(const Arguments& arguments) {
  const std::string route =
      fmt::format("{}/tasks?attempts={}&state={}", route_to(parse_reference(arguments.operands.front())),
                  arguments.has("attempts") ? "all" : "latest", url_escaped(join(arguments.values("state"), ",")));
  Client client;
  std::vector<TaskView> tasks;
  for (std::optional<TaskIndex> from = 0; from;) {
    auto page = from_tree<TaskPage>(client.get(fmt::format("{}&from={}", route, *from)));
    std::ranges::move(page.tasks, std::back_inserter(tasks));
    from = page.next;
  }
  if (arguments.json()) {
    print_json(under("tasks", to_tree(tasks)));
  } else {
    tasks.empty() ? tell("there are no such tasks") : print_bytes(tabulate(tasks));
  }
  return exit_yes;
}

}  // namespace

Command tasks_command() {
  return {.name = "tasks",
          .summary = "List a job's tasks, with node, option, exit code and cause",
          .details = "Each is shown as of its latest attempt.\n\nExample:\n  allot tasks 7 --state failed",
          .operands = {"JOB", 1, 1},
          .flags = {{"state", "STATES", "Only these: queued, running, succeeded, failed, cancelled"},
                    {"attempts", "", "List each task's earlier attempts too"}},
          .run = show_tasks};
}

}  // namespace allot
