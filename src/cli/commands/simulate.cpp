#include "cli/input/file_input.h"
#include "cli/input/job_input.h"
#include "cli/output/output.h"
#include "os/files.h"
#include "schedule/tenancy/membership.h"
#include "simulate/page.h"
#include "spec/fields.h"
#include "spec/jobs/job_file.h"

namespace allot {
namespace {

Sharing read_sharing(const Arguments& arguments) {
  const std::map<std::string, Sharing> known{
      {"", Sharing::cells}, {"cells", Sharing::cells}, {"quota", Sharing::quota}, {"private", Sharing::none}};
  if (!known.contains(arguments.value("sharing")))
    reject("--sharing: {} is not known; use cells, quota or private", quote(arguments.value("sharing")));
  return known.at(arguments.value("sharing"));
}

std::map<std::string, double> read_rates(const Tree& tree) {
  std::map<std::string, double> rates;
  for (const Tree& entry : tree.entries()) {
    rates[entry.key()] = read_scalar(entry, parse_real);
    if (rates[entry.key()] <= 0) reject_at(entry.where(), "a rate must be above 0");
  }
  if (rates.empty()) reject_at(tree.where(), "'rates' needs a speed for each model, as in {{V100: 31.2, K80: 4.1}}");
  return rates;
}

TracedJob read_traced(Tree document, const Tree& flags, const std::vector<Tenant>& tenants) {
  const Location where = document.where();
  const Tree* duration = document.find("duration");
  const Tree* rates = document.find("rates");
  if ((duration != nullptr) == (rates != nullptr) || (rates != nullptr && document.find("work") == nullptr))
    reject_at(where, "a job of a trace needs a 'duration', such as 90m, or else 'work' and 'rates'");
  TracedJob traced;
  if (duration != nullptr) traced.duration = read_scalar(*duration, parse_duration);
  if (rates != nullptr) traced.rates = read_rates(*rates);
  if (const Tree* arrival = document.find("arrival")) traced.arrival = read_scalar(*arrival, parse_duration);
  if (const Tree* user = document.find("user")) traced.user = user->text();
  for (const auto* key : {"arrival", "duration", "rates", "user"}) document.erase(key);
  traced.job = read_job(with_flags(std::move(document), flags)).job;
  if (traced.job.service || !traced.job.after.empty())
    reject_at(where, "a trace can have neither 'restart' nor 'after'");
  if (const auto loss = settle_tenant(traced.job, tenants, {})) reject_at(where, "{}", *loss);
  return traced;
}

std::string conclusion_of(const Summary& summary) {
  Duration taken{};
  std::int64_t ended = 0;
  for (const JobSummary& job : summary.jobs) {
    taken += job.end.value_or(job.arrival) - job.arrival;
    ended += job.end ? 1 : 0;
  }
  std::string text = fmt::format("the last job ended after {}\n", format_duration(summary.span));
  if (ended > 0)
    text += fmt::format("from arrival to end, a job took {} on average\n",
                        format_duration(std::chrono::round<std::chrono::seconds>(taken / ended)));
  if (const auto failed = std::ranges::count_if(summary.jobs, &JobSummary::failed); failed > 0)
    text += fmt::format("{} of them failed, by a time limit or a queue_timeout\n", failed);
  return text;
}

int simulate(const Arguments& arguments) {
  if (!arguments.has("fleet")) reject("name the fleet and its tenants with --fleet");
  const Sharing sharing = read_sharing(arguments);
  FleetReading fleet = read_fleet_file(arguments.value("fleet"), arguments, FleetUse::whole);
  for (Tenant& tenant : fleet.tenants) tenant.members.clear();
  const Tree flags = keys_from(arguments);
  std::vector<TracedJob> jobs;
  for (const std::string& name : arguments.operands) {
    for (Tree& document : FileInput(arguments).read(name, Content::jobs).documents)
      jobs.push_back(read_traced(std::move(document), flags, fleet.tenants));
  }
  if (jobs.empty()) reject("the trace has no job");

  const std::vector<JobFate> fates = replay(fleet.nodes, fleet.tenants, jobs, sharing, arguments.has("estimates"));
  const Summary summary = summarise(fleet.nodes, fleet.tenants, jobs, fates);
  if (arguments.has("html")) replace_file(arguments.value("html"), write_page(summary, fates));
  const std::vector<Strings> rows = tabulate(summary);
  Table table(rows.front());
  std::for_each(rows.begin() + 1, rows.end(), [&](const Strings& row) { table.add(row); });
  arguments.json() ? print_json(to_tree(summary)) : print("{}{}", table.text(), conclusion_of(summary));
  return exit_yes;
}

}  // namespace

Command simulate_command() {
  return {
      .name = "simulate",
      .summary = "Replay a trace of jobs through the scheduler, and report by tenant",
      .details =
          R"(A trace is a job file whose jobs also have a 'duration', or 'work' and 'rates' by device model. They may have an
'arrival' and a 'user'. Nothing runs.

Example:
  allot simulate --fleet examples/tenants.yaml examples/trace.yaml --borrow allowed --html replay.html)",
      .operands = {"JOBS...", 1, Operands::any},
      .flags = {{"fleet", "FILE", "The nodes and tenants"},
                {"sharing", "cells|quota|private", "As allot does (default), by plain quotas, or not at all"},
                {"borrow", "never|allowed|only", "For every job"},
                {"grace", "TIME", "For every job; an evicted task uses all of it"},
                {"choose", "order|soonest", "For every job"},
                {"resumable", "", "For every job"},
                {"estimates", "", "With --json, also give the wait that each job was told to expect"},
                {"html", "FILE", "Also write a page of charts"}},
      .run = simulate};
}

}  // namespace allot
