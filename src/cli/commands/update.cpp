#include "cli/commands/change_each.h"
#include "cli/commands/table.h"
#include "cli/input/job_input.h"
#include "cli/input/selectors.h"
#include "cli/output/job_output.h"
#include "cli/output/output.h"

namespace allot {
namespace {

int update(const Arguments& arguments) {
  const Tree changes = changes_from(arguments);
  if (changes.entries().empty() && arguments.has("name"))
    reject("there is nothing to change; --name picks jobs by their name, and does not rename them");
  if (changes.entries().empty()) reject("there is nothing to change; see 'allot update --help'");
  Client client;
  return change_each(client, select(client, arguments, unfinished), "update", to_tree(ChangeRequest{changes}),
                     [&](std::vector<JobStatus>& statuses) {
                       for (JobStatus& status : statuses) {
                         if (!arguments.json() && status.reason.empty() && status.time_limit && arguments.has("time"))
                           status.reason = "its time limit is " + format_duration(*status.time_limit);
                       }
                       print_statuses(statuses, arguments.json());
                     });
}

}  // namespace

Command update_command() {
  std::vector<Flag> flags = selector_flags_and(resource_flags());
  std::ranges::move(order_flags(), std::back_inserter(flags));
  return {
      .name = "update",
      .summary = "Change jobs in place",
      .details = fmt::format(
          R"(A job that waits can get another request, priority or dependencies, and keeps its place in line. While tasks run, only
--time, --max-running, --priority, --retries and --notify can change.
{}

Examples:
  allot update 7 -d 'gpu, memory >= 40GB' --after ''
  allot update last --time +2h)",
          selector_help),
      .operands = selector_operands(),
      .flags = std::move(flags),
      .run = update};
}

}  // namespace allot
