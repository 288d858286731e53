#include "cli/commands/change_each.h"
#include "cli/commands/table.h"
#include "cli/input/selectors.h"
#include "cli/output/job_output.h"
#include "cli/output/output.h"

namespace allot {
namespace {

int hold(const Arguments& arguments) {
  Client client;
  return change_each(client, select(client, arguments, unfinished), "hold", Tree::map(),
                     [&](std::vector<JobStatus>& statuses) {
                       for (JobStatus& status : statuses) {
                         if (status.state == State::running && status.reason.empty())
                           status.reason = "what runs goes on, and the rest is held";
                       }
                       print_statuses(statuses, arguments.json());
                     });
}

int release(const Arguments& arguments) {
  Client client(Purpose::work);
  return change_each(client, select(client, arguments, unfinished, &JobView::held), "release", Tree::map(),
                     [&](const std::vector<JobStatus>& statuses) { print_statuses(statuses, arguments.json()); });
}

}  // namespace

Command hold_command() {
  return {.name = "hold",
          .summary = "Keep jobs or tasks from starting",
          .details = std::string("Tasks that run go on. A job keeps its place in line.\n") + selector_help,
          .operands = selector_operands(),
          .flags = selector_flags(),
          .run = hold};
}

Command release_command() {
  return {.name = "release",
          .summary = "Let jobs or tasks start that were held",
          .details = selector_help,
          .operands = selector_operands(),
          .flags = selector_flags(),
          .run = release};
}

}  // namespace allot
