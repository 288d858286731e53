#include "cli/commands/change_each.h"
#include "cli/commands/table.h"
#include "cli/input/selectors.h"
#include "cli/output/job_output.h"
#include "cli/output/output.h"
#include "model/signals.h"

namespace allot {
namespace {

bool is_signal_name(const std::string& word) {
  try {
    parse_signal(word);
    return !is_digit(word.front());
  } catch (const InputError&) {
    return false;
  }
}

int signal_jobs(Arguments arguments) {
  if (const Strings& words = arguments.operands; words.size() > 1 && is_signal_name(words.front()))
    reject("the signal comes last; write 'allot signal {} {}'", printable(join({words.begin() + 1, words.end()}, " ")),
           words.front());
  const int number = parse_signal(arguments.operands.back());
  arguments.operands.pop_back();
  if (!has_selectors(arguments)) reject("give the job and then the signal, as in 'allot signal 7 USR1'");
  Client client;
  return change_each(client, select(client, arguments, {State::running}), "signal",
                     to_tree(SignalRequest{std::to_string(number)}), [&](std::vector<JobStatus>& statuses) {
                       for (JobStatus& status : statuses) status.reason = "it was sent " + signal_name(number);
                       print_statuses(statuses, arguments.json());
                     });
}

}  // namespace

Command signal_command() {
  return {
      .name = "signal",
      .summary = "Send a signal to the tasks that run",
      .details = fmt::format(
          R"(USR1, USR2, URG, XCPU and ALRM go to the first processes that handle them, past any shell in front. Others go to the
task's whole process group.
{}

Example:
  allot signal 7 USR1)",
          selector_help),
      .operands = {"ID... SIGNAL", 1, Operands::any},
      .flags = selector_flags(),
      .run = signal_jobs};
}

}  // namespace allot
