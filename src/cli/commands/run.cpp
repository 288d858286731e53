#include "cli/attached.h"
#include "cli/job_input.h"
#include "cli/run_several.h"
#include "os/host.h"

namespace allot {
namespace {

int run(Arguments arguments) {
  if (arguments.has("here"))
    arguments.flags["require"].push_back(describe(Test{"node.name", Operator::equal, {host_name()}}));
  Submission submission = read_submission(arguments);
  if (submission.jobs.size() > 1) return run_several(submission, arguments.has("quiet"));
  run_attached(std::move(submission), arguments.has("quiet"));
}

}  // namespace

Command run_command() {
  std::vector<Flag> flags = job_flags();
  flags.push_back({"here", "", "Only on this machine"});
  flags.push_back({"quiet", "", "Do not say why it has to wait", 'q'});
  flags.push_back({"lossy", "", "Run it even if part of the job cannot be honoured"});
  return {
      .name = "run",
      .summary = "Run a command on the devices that it needs, as if it ran here",
      .details =
          R"(It waits its turn, and then has your environment, directory, input, output, terminal and signals. The job ends
when this command does. The exit code is the task's, or 125 if allot itself fails or refuses.

Examples:
  allot run -d gpu -- ./benchmark
  allot run -d '1 gpu, memory >= 90GB else 2 gpu, memory >= 80GB else none' -- python train.py
  allot run -d '10GiB of gpu' --cpus 4 -- bash)",
      .operands = {"[FILE]", 0, Operands::any},
      .flags = std::move(flags),
      .run = run,
      .takes_command = true,
      .takes_json = false,
      .failure_code = own_failure};
}

}  // namespace allot
