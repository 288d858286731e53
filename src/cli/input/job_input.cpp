#include "cli/input/job_input.h"

#include <algorithm>

#include "cli/client/client.h"
#include "cli/files/snapshots.h"
#include "cli/input/batch_script.h"
#include "cli/input/file_input.h"
#include "cli/input/job_operands.h"
#include "cli/output/output.h"
#include "os/files.h"
#include "os/host.h"
#include "os/process/spawn.h"
#include "os/process/tool.h"
#include "spec/jobs/job_file.h"
#include "spec/sweeps/each_file.h"
#include "spec/sweeps/task_list.h"
#include "syntax/json.h"

namespace allot {
namespace {

/// Empty outside a git checkout. Looking for one first spares most commands a process.
std::string commit_in(const Path& directory) {
  std::error_code ignored;
  Path top = directory;
  while (top.has_relative_path() && !exists(top / ".git", ignored)) top = top.parent_path();
  if (!top.has_relative_path() || !find_program("git")) return "";
  const ToolResult head = run_tool({"git", "-C", directory, "rev-parse", "--verify", "--quiet", "HEAD"});
  return head.code == 0 ? std::string(trim(head.output)) : "";
}

bool has_command(const Tree& part) {
  const auto in_parts = [&](const char* holder) {
    return part.find(holder) != nullptr && std::ranges::any_of(part.find(holder)->children(), has_command);
  };
  return part.find("command") != nullptr || part.find("steps") != nullptr || part.find("image") != nullptr ||
         in_parts("options");
}

/// Replaces the name of a file in `each` with its lines. It is looked for beside the job's own file first.
void inline_each(Tree& job, const Path& beside, std::map<std::string, std::string>& files) {
  const Tree* each = job.find("each");
  if (each == nullptr || !each->is_scalar()) return;
  std::error_code ignored;
  const std::string name = exists(beside / each->text(), ignored) ? (beside / each->text()).string() : each->text();
  if (!files.contains(name)) files[name] = read_input(name);  // A pipe can be read only once.
  Tree lines = has_command(job) ? parse_each_file(files[name], Location::in(name), write_json(job))
                                : parse_command_file(files[name], Location::in(name));
  const bool has_commands = !lines.items().empty() && lines.items().front().find("command") != nullptr;
  if (has_commands && job.find("name") == nullptr && is_regular_file(Path(name), ignored))
    job.set("name", Tree::of(Path(name).filename()));
  job.set("each", std::move(lines));
}

/// As a flag, `logs` is a directory and not the key's default. So is any other that exists.
void settle_output(Tree& job, const Tree& flag) {
  const std::string& path = flag.text();
  if (path.empty() || path.ends_with('/') || equal_ignoring_case(path, "none")) return;
  const Tree* workdir = job.find("workdir");
  if (std::error_code ignored; equal_ignoring_case(path, "logs") ||
                               is_directory(Path(workdir == nullptr ? "" : workdir->text()) / path, ignored))
    job.set("output", Tree::of(path + '/', flag.where()));
}

/// The server's errors about dependencies name their key, so a flag is not worth naming again.
std::string origin_of(const Tree& job) {
  const auto after = std::ranges::find_first_of(job.children(), after_keys, {}, &Tree::key);
  const Location& where = (after != job.children().end() && after->where().line > 0 ? *after : job).where();
  if (!where.source) return "";
  return where.line == 0 ? *where.source : fmt::format("{}:{}", *where.source, where.line);
}

/// Reads the command as `sbatch` would: its first word as the job file, and the rest as the script's arguments.
JobInput read_script_command(const std::string& script, Arguments arguments) {
  const Strings command = std::exchange(arguments.command, std::nullopt).value_or(Strings{});
  arguments.flags["format"] = {"sbatch"};
  const Tree keys = keys_from(arguments);
  FileInput files(arguments, keys);
  Translation file = files.read(script, Content::jobs);
  files.finish();
  Tree& launcher = *file.documents.front().find("command");
  for (size_t i = 1; i < command.size(); ++i) launcher.push(Tree::of(command[i]));
  JobInput input{.untranslated = file.losses, .losses = file.losses};
  input.add(file.documents, script, keys);
  return input;
}

}  // namespace

void JobInput::add(const std::vector<Tree>& given, const std::string& file, const Tree& keys) {
  if (given.empty()) reject_at(Location::in(file), "the file holds no job");
  for (const Tree& document : given) {
    Tree job = with_flags(document, keys);
    inline_each(job, keys.find("each") != nullptr ? Path() : Path(file).parent_path(), each_files);
    check_env_spares_parameters(job, keys);
    settle_begin(job);
    if (const Tree* output = keys.find("output")) settle_output(job, *output);
    JobReading reading = read_job(job);
    warn(reading.warnings);
    warn_of_unread_scripts(reading.job, programs_seen);
    std::ranges::move(reading.losses, std::back_inserter(losses));
    jobs.push_back(std::move(reading.job));
    std::string origin = origin_of(job);
    documents.push_back({std::move(job), std::move(origin)});
  }
}

JobInput read_jobs(const Arguments& arguments) {
  check_no_id_is_empty(arguments);
  if (const auto script = script_to_read(arguments)) return read_script_command(*script, arguments);
  const Tree keys = keys_from(arguments);
  FileInput files(arguments, keys);
  JobInput input;
  for (const std::string& name : arguments.operands) {
    check_is_job_file(name, arguments);
    Translation file = files.read(name, Content::jobs);
    for (Strings* all : {&input.untranslated, &input.losses}) std::ranges::copy(file.losses, std::back_inserter(*all));
    input.add(file.documents, name, keys);
  }
  files.finish();
  if (arguments.operands.empty() && keys.entries().empty())
    reject("there is no job; name a job file, or give flags and a command after '--'");
  if (arguments.operands.empty()) input.add({Tree::map()}, "", keys);
  return input;
}

Submission read_submission(const Arguments& arguments) {
  JobInput input = read_jobs(arguments);
  const bool lossy = arguments.has("lossy");
  const bool direct = arguments.has("direct");
  if (direct) input.losses = input.untranslated;  // The server knows what the engine can say.
  if (!lossy && !input.losses.empty()) reject("{}\n--lossy runs the job without that", join(input.losses, "\n"));
  warn(input.losses);
  for (size_t i = 0; i < input.jobs.size(); ++i) {
    const Tree& document = input.documents[i].job;
    require_commands(input.jobs[i], document.where());
    const std::string& workdir = input.jobs[i].workdir;
    if (std::error_code ignored; !workdir.empty() && !direct && input.jobs[i].snapshot.empty() &&
                                 !is_directory(Path(workdir), ignored) && !named_server() &&
                                 !running_server().value_or(ServerStatus{}).has_other_machines) {
      reject_at(document.find("workdir")->where(), "the workdir {} is not a directory", quote(workdir));
    }
  }
  if (!direct) take_snapshots(input.documents, input.jobs);
  Context context = own_context();
  context.commit = commit_in(context.directory);
  return {random_token(), std::move(input.documents), std::move(context), lossy};
}

}  // namespace allot
