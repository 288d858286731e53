#include "cli/input/job_flags.h"

#include <re2/re2.h>

#include <algorithm>

#include "cli/input/file_input.h"
#include "cli/input/local_time.h"
#include "os/host.h"
#include "spec/jobs/job_file.h"

namespace allot {
namespace {

std::vector<Flag> identity_flags() {
  return {
      {"name", "NAME", "What to call the job (default: its program or script)"},
      {"array", "RANGES", "One task per index, as in 0-99,200"},
      {"each", "FILE", "One task per line of a CSV or JSON Lines file; with no command, of a file of commands"},
      {"grid", "NAME=VALUES", "One task per combination, as in lr=0.1,0.01", 0, true},
      {"replicas", "N", "Independent copies of the task, or of the ranks"},
      {"succeed-after", "N", "Stop the rest, and succeed, once so many tasks have"},
      {"fail-after", "N|never", "Stop the rest, and fail, once so many have; fewer are forgiven"},
      {"distinct", "LABELS", "Never share a node with a task that has one of these labels", 0, true},
      {"expand", "", "Let arguments refer to variables, as in ${ALLOT_TASK}"},
      {"ranks", "N", "Tasks that start together or not at all"},
      {"ranks-per-node", "N", "How many of them go on each node"},
      {"launcher", "mpi", "Start the ranks as one Open MPI job"},
      {"isolate-ranks", "", "Let each rank see only its own devices"},
      {"pack-ranks", "", "Let ranks with shares meet on one device"},
      {"restart", "always", "Make it a service, whose tasks start again when they end"},
      {"ports", "NAMES", "Reserve a free port for each, as ALLOT_PORT_NAME", 0, true},
      {"workdir", "DIR", "Where it runs (default: here)"},
      {"inputs", "PATHS", "Run it in a private copy of these files as they are now, as in . or src,*.py", 0, true},
      {"outputs", "PATTERNS", "Collect these files when it ends, as in 'out/**'", 0, true},
      {"output", "PATH|none", "Also append each log to this file, as in logs/%j.%t.log; or keep none", 'o'},
      {"default-device", "NAME", "What 'any' means in a request"},
      {"inherit", "NAMES", "Variables to pass into its container, or to a pilot", 0, true},
      {"image", "IMAGE", "Run it in this container image"},
      {"mounts", "SOURCE[:TARGET][:ro]", "Show its container a further file or directory", 'v', true},
      {"entrypoint", "true|false", "Whether the image's entrypoint goes before the command"},
      {"tenant", "NAME", "Whose cells to use (default: yours, or 'default')"},
      {"borrow", "allowed|only", "Also, or only, use others' idle devices, and be evicted when they want them"},
      {"preemptible", "", "Let a higher priority of the same tenant evict it"},
      {"choose", "soonest", "Take the option and the device model that is expected to finish first"},
      {"profile", "NAME", "Which of your jobs run alike (default: by program and script)"},
      {"work", "N", "Its size, in the units of its progress"},
      {"resumable", "", "It goes on from its own checkpoint, so it may be moved to a better place"},
      {"signal", "USR1@5m", "Warn its first process this long before any planned stop"},
  };
}

std::vector<Flag> key_flags() {
  std::vector<Flag> flags = resource_flags();
  std::ranges::move(order_flags(), std::back_inserter(flags));
  std::ranges::move(identity_flags(), std::back_inserter(flags));
  return flags;
}

/// A variable that is given without a value keeps the one that it has here.
Tree read_env_flags(const Strings& values, const Location& where) {
  Tree env = Tree::map(where);
  for (const std::string& text : values) {
    const size_t equals = text.find('=');
    const char* here = equals == std::string::npos ? std::getenv(text.c_str()) : nullptr;
    if (equals == std::string::npos && here == nullptr)
      reject_at(where, "{} is not set here; write NAME=VALUE", quote(text));
    env.set(text.substr(0, equals), Tree::of(here != nullptr ? here : text.substr(equals + 1), where));
  }
  return env;
}

/// "TEST", or "WEIGHT:TEST".
Tree read_preference(const std::string& text, const Location& where) {
  const size_t colon = text.find_first_not_of("+-0123456789 ");
  if (colon == 0 || colon == std::string::npos || text[colon] != ':') return Tree::of(text, where);
  Tree preference = Tree::map(where);
  preference.add("weight", Tree::of(text.substr(0, colon), where));
  preference.add("test", Tree::of(text.substr(colon + 1), where));
  return preference;
}

Tree read_grid_flags(const Strings& values, const Location& where) {
  Tree grid = Tree::map(where);
  for (const std::string& text : values) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) reject_at(where, "write {} as NAME=VALUES, such as lr=0.1,0.01", quote(text));
    grid.add(text.substr(0, equals), Tree::of(text.substr(equals + 1), where));
  }
  return grid;
}

bool names_other_jobs(const Flag& flag) { return flag.name.starts_with("after"); }

/// Spells out ranges of jobs. Ids may come one on each line, as `allot submit` prints them.
Tree read_after_flags(const Strings& values, const Location& where) {
  static const RE2 range(R"((\d{1,18})-(\d{1,18}))");
  constexpr std::int64_t most_jobs = 10'000;
  Tree jobs = Tree::list(where);
  for (const std::string& word : split(join(values, ","), ",\n")) {
    std::int64_t first = 0;
    std::int64_t last = 0;
    if (!RE2::FullMatch(word, range, &first, &last)) {
      jobs.push(Tree::of(word, where));
      continue;
    }
    if (last < first) reject_at(where, "the range {} runs backwards; write {}-{}", quote(word), last, first);
    if (last - first >= most_jobs) reject_at(where, "a range may have at most {} jobs", most_jobs);
    for (std::int64_t id = first; id <= last; ++id) jobs.push(Tree::of(std::to_string(id), where));
  }
  return jobs;
}

/// "2", or Slurm's "a100:2".
std::string request_for_gpus(const std::string& text) {
  const size_t colon = text.rfind(':');
  const std::string count = colon == std::string::npos ? text : text.substr(colon + 1);
  if (!read_quantity(count)) reject("--gpus: {} is not a number; write 2, or a100:2", quote(text));
  if (count == "0") return "none";
  const std::string model = colon == std::string::npos ? "gpu" : text.substr(0, colon);
  return count + " gpu" + (model == "gpu" ? "" : ", " + describe(Test{"model", Operator::equal, {model}}));
}

/// The flags that users of other schedulers type.
Arguments without_aliases(Arguments arguments) {
  for (const auto& [alias, flag] : {std::pair{"gpus", "devices"}, {"mem", "memory"}}) {
    if (!arguments.has(alias)) continue;
    if (arguments.has(flag)) reject("give --{} or --{}, not both", alias, flag);
    arguments.flags[flag] = {flag == std::string_view("devices") ? request_for_gpus(arguments.value(alias))
                                                                 : arguments.value(alias)};
    arguments.flags.erase(alias);
  }
  return arguments;
}

Tree read_flag(const Flag& flag, const Strings& values) {
  const Location where = Location::in("--" + flag.name);
  if (flag.name == "env") return read_env_flags(values, where);
  if (flag.name == "grid") return read_grid_flags(values, where);
  if (names_other_jobs(flag)) return read_after_flags(values, where);
  if (!flag.repeats) return Tree::of(flag.value.empty() ? "true" : values.back(), where);
  Tree list = Tree::list(where);
  for (const std::string& value : values)
    list.push(flag.name == "prefer" ? read_preference(value, where) : Tree::of(value, where));
  return list;
}

}  // namespace

std::vector<Flag> resource_flags() {
  return {
      {"devices", "REQUEST", "What each task needs, as in '2 gpu, memory >= 40GB else none'", 'd'},
      {"cpus", "N", "CPUs for each task; whole ones are pinned (default: one, unpinned)", 'c'},
      {"memory", "SIZE", "Memory for each task, as in 16GiB", 'm'},
      {"require", "TEST", "Must hold for every option, as in 'node.arch == amd64'", 0, true},
      {"prefer", "[WEIGHT:]TEST", "Chooses within an option; weights run from -100 to 100", 0, true},
      {"env", "NAME=VALUE", "Set a variable", 'e', true},
      {"patience", "TIME", "Hold out this long for an option before the next counts"},
      {"queue-timeout", "TIME", "Fail unless started by then; 0s is now or never"},
      {"time", "TIME", "Limit on each task's run time, as in 1h30m", 't'},
      {"grace", "TIME", "From SIGTERM to SIGKILL (default: 10s)"},
      {"retries", "N", "Further attempts for a task that fails"},
      {"escalate", "", "Run it again with more if it runs out of device memory"},
      {"priority", "N", "Higher goes first (default: 0)"},
      {"max-running", "N", "How many tasks may run at once"},
      {"notify", "COMMAND", "Run this shell command when the job ends"},
      {"gpus", "N", "Short for --devices 'N gpu'"},
      {"mem", "SIZE", "The same as --memory"},
  };
}

std::vector<Flag> order_flags() {
  return {
      {"after", "ID", "Start once this job or task has succeeded", 0, true},
      {"after-any", "ID", "Start once it has ended in any way", 0, true},
      {"after-failure", "ID", "Start only if it fails", 0, true},
      {"after-each", "JOB", "Start each task once that job's task with the same index has succeeded", 0, true},
      {"begin", "WHEN", "Start no sooner than this, as in 2h, 18:00, 6pm or 2027-01-05T09:00"},
  };
}

std::vector<Flag> job_flags() {
  std::vector<Flag> flags = key_flags();
  std::ranges::move(format_flags(), std::back_inserter(flags));
  return flags;
}

Flag device_env_flag() {
  return {"device-env", "NAMES", "Further variables that get a task's device indices", 0, true};
}

Strings read_device_env(const Arguments& arguments) {
  Strings names = arguments.words("device-env");
  const auto bad = std::ranges::find_if_not(names, is_variable_name);
  if (bad != names.end()) reject("--device-env: {} cannot be the name of a variable", quote(*bad));
  return names;
}

Tree keys_from(const Arguments& given) {
  const Arguments arguments = without_aliases(given);
  Tree keys = Tree::map();
  for (const Flag& flag : key_flags()) {
    std::string key = flag.name;
    std::ranges::replace(key, '-', '_');
    if (arguments.has(flag.name)) keys.add(key, read_flag(flag, arguments.values(flag.name)));
  }
  if (arguments.command) {
    if (arguments.command->empty()) reject("there is no command after '--'");
    keys.add("command", to_tree(*arguments.command));
  }
  settle_begin(keys);
  return keys;
}

Tree changes_from(Arguments arguments) {
  arguments.flags.erase("name");
  return keys_from(arguments);
}

void check_no_id_is_empty(const Arguments& arguments) {
  static const RE2 gap(R"((^|,)\s*(,|$))");
  for (const Flag& flag : order_flags()) {
    if (names_other_jobs(flag) && arguments.has(flag.name) &&
        RE2::PartialMatch(join(arguments.values(flag.name), ","), gap))
      reject("--{}: an id is empty; is a variable of your shell not set?", flag.name);
  }
}

void settle_begin(Tree& job) {
  const Tree* begin = job.find("begin");
  if (const auto time = begin == nullptr ? std::nullopt : read_local_time(begin->text(), time_of_day()))
    job.set("begin", Tree::of(format_time(*time), begin->where()));
}

}  // namespace allot
