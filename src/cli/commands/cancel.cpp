#include "cli/commands/change_each.h"
#include "cli/commands/table.h"
#include "cli/input/selectors.h"
#include "cli/output/job_output.h"
#include "cli/output/output.h"

namespace allot {
namespace {

/// Most tasks are gone well within this; one that uses its grace should not hold up the user.
constexpr Duration patience = std::chrono::seconds(2);

int cancel(const Arguments& arguments) {
  Client client;
  const auto await_and_print = [&](std::vector<JobStatus>& statuses) {
    const Time deadline = time_of_day() + patience;
    for (JobStatus& status : statuses) {
      if (!has_ended(status.state))
        status = client.status(parse_reference(status.id), std::clamp(deadline - time_of_day(), Duration{}, patience));
      if (!has_ended(status.state)) status.reason = "it has been told to stop, and is killed when its grace is over";
    }
    print_statuses(statuses, arguments.json());
  };
  return change_each(client, select(client, arguments, unfinished), "cancel",
                     to_tree(CancelRequest{arguments.value("reason")}), await_and_print);
}

}  // namespace

Command cancel_command() {
  return {
      .name = "cancel",
      .summary = "Cancel jobs or tasks",
      .details =
          std::string(
              "Their processes get SIGTERM, and SIGKILL after the job's grace. Cancelling one rank cancels all.\n") +
          selector_help,
      .operands = selector_operands(),
      .flags = selector_flags_and({{"reason", "TEXT", "Say why; the job's owner sees it, with your name"}}),
      .run = cancel};
}

}  // namespace allot
