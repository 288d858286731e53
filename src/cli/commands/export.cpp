#include "cli/input/file_input.h"
#include "cli/input/job_input.h"
#include "cli/output/output.h"
#include "engines/engine.h"
#include "os/files.h"
#include "os/host.h"
#include "spec/jobs/request_parser.h"

namespace allot {
namespace {

struct ExportedJob {
  std::string name;
  std::string text;
  Strings left_out;
};
BOOST_DESCRIBE_STRUCT(ExportedJob, (), (name, text, left_out))

Destination read_destination(const Arguments& arguments) {
  Destination to{.device_env = read_device_env(arguments),
                 .environment = own_environment(),
                 .device_class = arguments.value("device-class"),
                 .dra = arguments.has("dra") || arguments.has("device-class"),
                 .hived = arguments.has("hived"),
                 .json = arguments.json()};
  if (arguments.has("site")) to.site = read_site_for_engine(read_one_site(arguments.value("site")));
  if (arguments.has("fleet")) to.fleet = read_fleet_file(arguments.value("fleet"), arguments, FleetUse::whole).nodes;
  if (arguments.has("default-device"))
    to.default_device =
        located(Location::in("--default-device"), [&] { return parse_device_name(arguments.value("default-device")); });
  return to;
}

const Engine& choose_engine(const Arguments& arguments, const Destination& to) {
  if (!arguments.has("to") && !to.site) reject("name an engine with --to, or a site with --site");
  const Engine& engine = engine_named(arguments.has("to") || !to.site ? arguments.value("to") : to.site->engine);
  if (engine.write_job == nullptr) reject("{} has no language for jobs", engine.name);
  if (to.site && to.site->engine != engine.name)
    reject("the site {} runs {}, not {}", to.site->name, to.site->engine, engine.name);
  if ((to.hived || to.dra) && engine.name != "kubernetes")
    reject("--hived, --dra and --device-class are for Kubernetes");
  if (to.hived && to.dra) reject("HiveD takes no claims; give --hived or --dra");
  return engine;
}

/// Engines tell jobs apart by name.
void make_names_unique(std::vector<Job>& jobs) {
  constexpr size_t significant = 36;
  std::map<std::string, size_t> seen;
  for (Job& job : jobs) {
    if (const size_t count = ++seen[plain_name(job.name, significant)]; count > 1)
      job.name = fmt::format("job{}-{}", count, job.name);
  }
}

std::string file_name(const Arguments& arguments, const Engine& engine, const ExportedJob& job) {
  return plain_name(job.name, 100) + std::string(arguments.json() && engine.has_json ? ".json" : engine.extension);
}

using Parents = std::vector<std::vector<size_t>>;

/// Empty if no job runs after another.
std::string workflow_of(const Arguments& arguments, const Engine& engine, const std::vector<ExportedJob>& jobs,
                        const Parents& parents) {
  if (std::ranges::all_of(parents, &std::vector<size_t>::empty)) return "";
  std::vector<WorkflowNode> nodes;
  for (const ExportedJob& job : jobs) {
    nodes.push_back({plain_name(job.name, 100), job.text,
                     arguments.has("into") ? file_name(arguments, engine, job) : "", parents[nodes.size()]});
  }
  return engine.write_workflow(nodes);
}

void deliver(const Arguments& arguments, const Engine& engine, const std::vector<ExportedJob>& jobs,
             const std::string& workflow) {
  Strings texts;
  std::ranges::transform(jobs, std::back_inserter(texts), &ExportedJob::text);
  if (arguments.has("into")) {
    std::filesystem::create_directories(arguments.value("into"));
    const auto write = [&](std::string_view name, const std::string& text) {
      const Path path = Path(arguments.value("into")) / name;
      replace_file(path, text);
      print("{}\n", path.string());
    };
    for (const ExportedJob& job : jobs) write(file_name(arguments, engine, job), job.text);
    if (!workflow.empty()) write(engine.workflow_file, workflow);
  } else if (arguments.json() && !engine.has_json) {
    Tree answer = under("jobs", to_tree(jobs));
    if (!workflow.empty()) answer.add("workflow", Tree::of(workflow));
    print_json(answer);
  } else if (!workflow.empty()) {
    print_bytes(workflow);
  } else if (jobs.size() > 1 && engine.join_jobs == nullptr) {
    reject("there are {} jobs, and a file of {}'s holds one; --into DIR writes a file for each", jobs.size(),
           engine.title);
  } else {
    print_bytes(jobs.size() == 1 ? texts.front() : engine.join_jobs(texts, arguments.json()));
  }
}

int export_jobs(const Arguments& arguments) {
  const Destination to = read_destination(arguments);
  const Engine& engine = choose_engine(arguments, to);
  JobInput input = read_jobs(arguments);
  const Parents parents = engine.write_workflow == nullptr ? Parents{} : take_parents(input.jobs);
  make_names_unique(input.jobs);
  std::vector<ExportedJob> jobs;
  Strings losses;
  Strings warnings;
  for (const Job& job : input.jobs) {
    Export out(job, to, engine.name, engine.title);
    for (const std::string& loss : input.untranslated) out.note_loss(loss);
    std::string text = engine.write_job(out);
    jobs.push_back({job.name, std::move(text), out.losses()});
    add_new(losses, out.losses());
    add_new(warnings, out.warnings());
  }
  if (!losses.empty() && !arguments.has("lossy")) reject("{}\n--lossy writes the job without that", join(losses, "\n"));
  deliver(arguments, engine, jobs, workflow_of(arguments, engine, jobs, parents));
  warn(losses);
  warn(warnings);
  return exit_yes;
}

}  // namespace

Command export_command() {
  std::vector<Flag> flags{{"to", "ENGINE", "slurm, htcondor, kubernetes, nomad, pbs or lsf"},
                          {"site", "FILE", "Use this site's engine, queue, account, setup and kinds of node"},
                          {"fleet", "FILE", "The cluster's nodes, for what the engine cannot work out itself"},
                          {"lossy", "", "Leave out what the engine cannot say, and name it in the output"},
                          {"into", "DIR", "Write a file for each job there, and print their names"},
                          {"hived", "", "Kubernetes: for the HiveD scheduler"},
                          {"dra", "", "Kubernetes: ask for devices by a claim, even without options"},
                          {"device-class", "NAME", "Kubernetes: the claim's class (default: as gpu.nvidia.com)"},
                          device_env_flag()};
  std::ranges::move(job_flags(), std::back_inserter(flags));
  return {
      .name = "export",
      .summary = "Write jobs in another scheduler's own language",
      .details =
          R"(The job means the same there. What the engine cannot say is refused, by name. With --json, Kubernetes and Nomad get
their own JSON.

Examples:
  allot export --to kubernetes train.yaml | kubectl create -f -
  allot export --to htcondor -d 'gpu, model == GH200 else 2 gpu, model == H100' -- ./train
  allot export --site campus.yaml train.yaml | sbatch)",
      .operands = {"[FILE...]", 0, Operands::any},
      .flags = std::move(flags),
      .run = export_jobs,
      .takes_command = true};
}

}  // namespace allot
