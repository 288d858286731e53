#include "cli/client.h"
#include "cli/command.h"
#include "cli/output.h"
#include "syntax/csv.h"

namespace allot {
namespace {

int show_usage(const Arguments& arguments) {
  if (arguments.json() && arguments.has("csv")) reject("give --json or --csv, not both");
  if (arguments.has("last")) located(Location::in("--last"), [&] { parse_duration(arguments.value("last")); });
  const Tree answer = Client().get("usage?last=" + url_escaped(arguments.value("last")));
  if (arguments.json()) {
    print_json(answer);
    return exit_yes;
  }
  Table table({"TENANT", "USER", "MODEL", "JOBS", "DEVICE-HOURS"});
  std::string csv = write_csv_row({"tenant", "user", "model", "jobs", "device_hours"});
  const std::vector<UsageView> usage = from_tree<UsageList>(answer).usage;
  for (const UsageView& each : usage) {
    const Strings row{each.tenant, each.user, each.model, std::to_string(each.jobs),
                      format_thousandths(each.device_hours.value)};
    table.add(row);
    csv += write_csv_row(row);
  }
  if (usage.empty()) tell("no device has been used");
  print_bytes(arguments.has("csv") ? csv : usage.empty() ? "" : table.text());
  return exit_yes;
}

}  // namespace

Command usage_command() {
  return {.name = "usage",
          .summary = "Report device-hours by tenant, user and model",
          .details = "A device counts for as long as it is reserved, and a share counts as that part of it.",
          .flags = {{"last", "TIME", "Only this much of the past, as in 24h"}, {"csv", "", "Print CSV"}},
          .run = show_usage};
}

}  // namespace allot
