#include "cli/client/client.h"
#include "cli/commands/table.h"
#include "cli/input/selectors.h"
#include "cli/output/job_output.h"
#include "cli/output/output.h"
#include "protocol/submission.h"
#include "spec/sweeps/task_list.h"

namespace allot {
namespace {

int scale(const Arguments& arguments) {
  Client client(Purpose::work);
  const std::string route = route_to(resolve(client, arguments.operands.front())) + "/scale";
  const ScaleRequest request{parse_integer(arguments.operands.back(), 0, most_tasks)};
  auto status = from_tree<JobStatus>(client.post(route, to_tree(request)));
  if (status.reason.empty()) status.reason = "scaled to " + counted(request.tasks.value_or(0), "replica");
  print_statuses({status}, arguments.json());
  return exit_yes;
}

}  // namespace

Command scale_command() {
  return {.name = "scale",
          .summary = "Set how many replicas a service has",
          .details = "A service is a job with 'restart: always'. Its replicas become 0 to N-1; any others are stopped.",
          .operands = {"JOB N", 2, 2},
          .run = scale};
}

}  // namespace allot
