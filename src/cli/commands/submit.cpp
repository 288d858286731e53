#include "cli/client.h"
#include "cli/job_input.h"
#include "cli/output.h"

namespace allot {
namespace {

int submit(const Arguments& arguments) {
  const Submission submission = read_submission(arguments);
  const Tree answer = Client().post("jobs", to_tree(submission));
  const auto receipt = from_tree<Receipt>(answer);
  if (arguments.json()) {
    print_json(answer);
  } else {
    print_bytes(join(receipt.jobs, "", [](const Receipt::Entry& job) { return to_string(job.id) + '\n'; }));
  }
  warn(receipt.warnings);
  return exit_yes;
}

}  // namespace

Command submit_command() {
  std::vector<Flag> flags = job_flags();
  flags.push_back({"lossy", "", "Queue it even if part of the job cannot be honoured"});
  return {
      .name = "submit",
      .summary = "Queue jobs, and print their ids",
      .details =
          R"(A file holds jobs as YAML documents or JSON Lines; '-' is standard input. Flags override its keys. The ids are
printed once the jobs are safe on disk. If any job is wrong, none is queued.

Examples:
  allot submit train.yaml
  allot submit -d '0.25 gpu' --array 0-99 -- python sweep.py)",
      .operands = {"[FILE...]", 0, Operands::any},
      .flags = std::move(flags),
      .run = submit,
      .takes_command = true};
}

}  // namespace allot
