#include "cli/commands/change_each.h"
#include "cli/commands/table.h"
#include "cli/input/job_input.h"
#include "cli/input/selectors.h"
#include "cli/output/job_output.h"
#include "cli/output/output.h"

namespace allot {
namespace {

int retry(const Arguments& arguments) {
  const Tree request = to_tree(ChangeRequest{changes_from(arguments)});
  Client client(Purpose::work);
  size_t cancelled = 0;
  const auto has_failures = [&](const JobView& job) {
    const bool is_cancelled = job.cancelled || job.state == State::cancelled;
    if (is_cancelled) ++cancelled;
    return !is_cancelled && job.tasks.failed > 0;
  };
  const std::vector<Reference> references =
      select(client, arguments, {State::queued, State::running, State::failed, State::cancelled}, has_failures);
  if (cancelled > 0)
    tell("this leaves out {}; --state cancelled,failed picks those", counted(cancelled, "cancelled job"));
  return change_each(client, references, "retry", request,
                     [&](const std::vector<JobStatus>& statuses) { print_statuses(statuses, arguments.json()); });
}

}  // namespace

Command retry_command() {
  return {.name = "retry",
          .summary = "Run again what failed or was cancelled, under the same id",
          .details = fmt::format("Other flags replace the job's own keys from now on.\n{}\n\nExample:\n  allot retry 7 "
                                 "-d 'gpu, memory >= 80GB'",
                                 selector_help),
          .operands = selector_operands(),
          .flags = selector_flags_and(resource_flags()),
          .run = retry};
}

}  // namespace allot
