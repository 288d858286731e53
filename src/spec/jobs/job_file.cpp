#include "spec/jobs/job_file.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "devices/facts.h"
#include "model/signals.h"
#include "spec/jobs/begin.h"
#include "spec/jobs/options.h"
#include "spec/jobs/travelling_files.h"
#include "spec/sweeps/parameter_slips.h"
#include "spec/sweeps/task_list.h"
#include "syntax/model_codec.h"

namespace allot {
namespace {

constexpr std::int64_t most_retries = 1'000'000;
constexpr std::int64_t highest_priority = 1'000'000'000;
constexpr size_t most_ports = 64;
constexpr size_t longest_name = 256;
/// Whoever evicts the job has to wait for so long.
constexpr Duration longest_lead = std::chrono::hours(1);

const Strings job_keys =
    Layer::keys_and({"name",      "options",     "prefer",        "patience",      "queue_timeout", "array",
                     "each",      "max_running", "groups",        "placement",     "isolate_ranks", "after",
                     "time",      "grace",       "retries",       "restart",       "priority",      "ports",
                     "workdir",   "output",      "tenant",        "borrow",        "inherit",       "default_device",
                     "escalate",  "replicas",    "succeed_after", "fail_after",    "expand",        "engine_require",
                     "launcher",  "preemptible", "pack_ranks",    "choose",        "profile",       "work",
                     "resumable", "signal",      "after_any",     "after_failure", "after_each",    "begin",
                     "grid",      "notify",      "inputs",        "outputs",       "snapshot",      "inherit_locally"});

/// Whether the key has the value `yes` and not `no`, its default.
bool read_switch(const Fields& fields, std::string_view key, const std::string& no, const std::string& yes) {
  const auto is_yes = [&](const std::string& text) {
    if (!equal_ignoring_case(text, no) && !equal_ignoring_case(text, yes))
      reject("{} is not known; use '{}' or '{}'", quote(text), no, yes);
    return equal_ignoring_case(text, yes);
  };
  return fields.read(key, is_yes).value_or(false);
}

bool read_launcher(const Fields& fields, const Job& job) {
  if (!read_switch(fields, "launcher", "none", "mpi")) return false;
  const Location& where = fields.find("launcher")->where();
  if (!job.gang) reject_at(where, "'launcher: mpi' needs 'ranks' or 'groups'");
  for (const Option& option : job.options) {
    for (const Group& group : option.groups) {
      if (!group.image.empty() || group.steps.size() > 1)
        reject_at(where, "'launcher: mpi' cannot go with an image or with steps");
    }
  }
  return true;
}

/// Parts without an image pass over the mounts that they inherit, but some part has to use them.
void check_mounts_have_image(const Tree& part, const Job& job) {
  const auto has_image = [](const Option& option) {
    return !std::ranges::all_of(option.groups, &std::string::empty, &Group::image);
  };
  if (const Tree* mounts = part.find("mounts");
      mounts != nullptr && !mounts->items().empty() && std::ranges::none_of(job.options, has_image))
    reject_at(mounts->where(), "'mounts' needs an 'image'; without one, a task sees all of its node's files");
  for (const auto* holder : {"options", "groups"}) {
    if (const Tree* parts = part.find(holder)) {
      for (const Tree& each : parts->children()) check_mounts_have_image(each, job);
    }
  }
}

Strings read_ports(const Fields& fields) {
  Strings ports = fields.words("ports");
  std::set<std::string> seen;
  for (const std::string& port : ports) {
    const Location& where = fields.find("ports")->where();
    if (!is_variable_name(port))
      reject_at(where, "{} is not a port's name; write a word such as 'http', and allot finds the number", quote(port));
    if (!seen.insert(upper(port)).second) reject_at(where, "the port {} appears twice", quote(port));
    if (seen.size() > most_ports) reject_at(where, "a task may have at most {} ports", most_ports);
  }
  return ports;
}

void read_name(const Fields& fields, Job& job) {
  job.name = fields.text("name");
  if (job.name.size() > longest_name)
    reject_at(fields.find("name")->where(), "a name may have at most {} characters", longest_name);
  job.has_own_name = !job.name.empty();
  if (!job.has_own_name) job.name = default_name(job.options.front().groups.front().steps.front().arguments);
}

void read_tasks(const Fields& fields, Job& job) {
  fields.exclude("array", "each", "each already makes one task per line");
  for (const auto* key : {"array", "each", "replicas"}) fields.exclude(key, "grid", "both say which tasks there are");
  for (const auto* key : {"array", "each", "grid", "after_each", "max_running"}) {
    if (job.gang && fields.find(key) != nullptr) {
      reject_at(fields.find(key)->where(), "'{}' cannot go with ranks or groups, which start together; use 'replicas'",
                key);
    }
  }
  if (const auto replicas = fields.integer("replicas", 0, most_tasks / job.width())) {
    fields.exclude("array", "replicas", "both say how many tasks there are");
    fields.exclude("each", "replicas", "both say how many tasks there are");
    if (!job.can_replicate())
      reject_at(fields.find("replicas")->where(), "with 'replicas', every option must have as many ranks");
    (job.gang ? job.gangs : job.indices.front().end) = *replicas;
  }
  if (const Tree* array = fields.find("array")) job.indices = read_array(*array);
  if (const Tree* each = fields.find("each")) {
    job.each = read_each(*each, job);
    job.indices = {{0, static_cast<TaskIndex>(job.each.size())}};
  }
  if (const Tree* grid = fields.find("grid")) {
    job.grid = read_grid(*grid);
    for (const Axis& axis : job.grid) job.indices.front().end *= std::ssize(axis.values);
  }
  job.max_running = fields.integer("max_running", 1, most_tasks);
}

/// "USR1@5m", or "USR1" for a minute, as in Slurm.
StopWarning parse_warning(const std::string& text) {
  const size_t at = text.find('@');
  const int signal = parse_signal(text.substr(0, at));
  if (std::ranges::count(std::array{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGURG, SIGXCPU}, signal) == 0)
    reject("{} is not a signal to warn with; write USR1@5m, or use USR2, HUP, INT, QUIT, TERM, URG or XCPU",
           quote(text));
  const Duration lead = at == std::string::npos ? std::chrono::minutes(1) : parse_duration(text.substr(at + 1));
  if (lead > longest_lead) reject("a warning may come at most {} ahead", format_duration(longest_lead));
  return {signal, lead};
}

double parse_work(const std::string& text) {
  const double work = parse_real(text);
  if (!TaskProgress{0, work}.is_sound()) reject("the work must be above 0 and at most 1e30, not {}", quote(text));
  return work;
}

void read_speed_keys(const Fields& fields, Job& job) {
  job.choose = fields.read("choose", enum_named<Choose>).value_or(Choose::order);
  job.profile = fields.text("profile");
  job.work = fields.read("work", parse_work);
  job.resumable = fields.flag("resumable");
  job.warning = fields.read("signal", parse_warning);
  if (job.profile.size() > longest_name || printable(job.profile) != job.profile)
    reject_at(fields.find("profile")->where(), "a profile is one line of at most {} characters", longest_name);
  for (const Option& option : job.options) {
    if (job.choose == Choose::soonest && option.patience > Duration{})
      reject_at(fields.find("choose")->where(),
                "'patience' cannot go with 'choose: soonest', which works out how long to wait");
    if (job.warning && option.time && job.warning->lead >= *option.time) {
      reject_at(fields.find("signal")->where(),
                "the signal would come {} before the end of a 'time' of {}; make that shorter",
                format_duration(job.warning->lead), format_duration(*option.time));
    }
  }
}

void read_order(const Fields& fields, Job& job) {
  for (const After condition : {After::success, After::any, After::failure, After::each}) {
    for (std::string& other : fields.words(Dependency{"", condition}.key()))
      job.after.push_back({std::move(other), condition});
  }
  job.begin = fields.read("begin", parse_begin);
}

void check_output_path(const std::string& path) {
  static const RE2 unknown_form(R"(^(?:[^%]|%[jAtaxN%])*(%(?:[^jAtaxN%]|$)))");
  if (std::string form; RE2::PartialMatch(path, unknown_form, &form))
    reject("{} means nothing in a path; use %j for the job, %t the task, %x the name, %N the node, or %%", quote(form));
}

void read_output(const Fields& fields, JobReading& reading) {
  const Tree* given = fields.find("output");
  if (given == nullptr) return;
  const std::string output = fields.text("output");
  read_scalar(*given, check_output_path);
  if (equal_ignoring_case(output, "logs")) {
    reading.warnings.push_back(given->where().prefix("'output: logs' writes no file; for a directory, write 'logs/'"));
  } else if (equal_ignoring_case(output, "none") || output == "/dev/null") {
    reading.job.keep_logs = false;
  } else {
    reading.job.output = output.ends_with('/') ? output + "%j.%t.log" : output;
  }
}

void find_losses(const Tree& tree, Strings& losses) {
  if (const Tree* engines = tree.find("engine_require")) {
    for (const Tree& engine : engines->entries()) {
      losses.push_back(
          engine.where().prefix(fmt::format("the requirement {} cannot be honoured: only {} can evaluate it",
                                            quote(engine.text()), printable(engine.key()))));
    }
  }
}

/// The first mask that `env` sets for a task with devices, where allot's own takes its place.
std::optional<std::string> overridden_mask(const Job& job) {
  for (const Option& option : job.options) {
    for (const Group& group : option.groups) {
      if (group.needs.empty()) continue;
      for (const Invocation& step : group.steps) {
        const auto mask =
            std::ranges::find_if(step.env, [](const auto& entry) { return is_mask_variable(entry.first); });
        if (mask != step.env.end()) return mask->first;
      }
    }
  }
  return std::nullopt;
}

/// Nothing for a key whose flag replaces the file's value.
std::optional<Tree> merged(const Tree& old, const Tree& flag) {
  Tree both = flag;
  if (flag.key() == "env") {
    for (const Tree& variable : old.entries()) {
      if (flag.find(variable.key()) == nullptr) both.push(variable);
    }
  } else if (flag.key() == "require" || flag.key() == "prefer") {
    for (const Tree& item : old.items()) both.push(item);
  } else if (flag.key() == "mounts") {
    both = Tree::list(flag.where());
    for (const Tree* list : {&old, &flag}) {
      for (const Tree& item : list->items()) both.push(item);
    }
  } else {
    return std::nullopt;
  }
  return both;
}

void erase_everywhere(Tree& document, const std::string& key) {
  for (const auto* holder : {"options", "groups", "steps"}) {
    Tree* parts = document.find(holder);
    if (parts == nullptr) continue;
    for (Tree& part : parts->children()) {
      if (!part.is_map()) continue;
      part.erase(key);
      erase_everywhere(part, key);
    }
  }
}

}  // namespace

JobReading read_job(const Tree& document) {
  const Fields fields(document, "job", job_keys);
  JobReading reading;
  Job& job = reading.job;
  located(document.where(), [&] { read_options(fields, job); });
  check_mounts_have_image(document, job);
  read_tasks(fields, job);
  read_name(fields, job);
  read_order(fields, job);
  job.notify = fields.text("notify");
  job.queue_timeout = fields.read("queue_timeout", parse_duration);
  job.grace = fields.read("grace", parse_duration).value_or(job.grace);
  job.retries = static_cast<int>(fields.integer("retries", 0, most_retries).value_or(0));
  job.priority = static_cast<int>(fields.integer("priority", -highest_priority, highest_priority).value_or(0));
  job.service = read_switch(fields, "restart", "never", "always");
  read_output(fields, reading);
  job.isolate_ranks = fields.flag("isolate_ranks");
  job.ports = read_ports(fields);
  job.workdir = fields.text("workdir");
  read_travelling_files(fields, job);
  job.inherit = fields.words("inherit");
  job.inherit_locally = fields.flag("inherit_locally");
  job.tenant = fields.text("tenant");
  job.borrow = fields.read("borrow", enum_named<Borrow>).value_or(Borrow::never);
  if (const Tree* engines = fields.find("engine_require")) job.engine_require = from_tree<Variables>(*engines);
  job.mpi = read_launcher(fields, job);
  if (fields.find("expand") != nullptr) job.expand = fields.flag("expand");
  job.preemptible = fields.flag("preemptible");
  job.escalate = fields.flag("escalate");
  read_speed_keys(fields, job);
  find_losses(document, reading.losses);
  if (const auto mask = overridden_mask(job)) {
    reading.warnings.push_back(
        document.where().prefix(*mask + " in 'env' is ignored: allot sets the masks of a task that has devices"));
  }
  for (const std::string& slip : parameter_slips(job)) reading.warnings.push_back(document.where().prefix(slip));
  return reading;
}

void require_commands(const Job& job, const Location& where) {
  if (!job.each.empty() && std::ranges::none_of(job.each, &Strings::empty, &Invocation::arguments) &&
      job.options.front().groups.front().steps.size() == 1)
    return;
  for (const Option& option : job.options) {
    for (const Group& group : option.groups) {
      if (!group.image.empty() && group.steps.size() == 1) continue;  // An image has a command of its own.
      if (std::ranges::none_of(group.steps, &Strings::empty, &Invocation::arguments)) continue;
      reject_at(where, "{} has no command; add 'command:' to it, or give one after '--'",
                group.steps.size() > 1 ? "a step"
                : group.name.empty()   ? "the job"
                                       : "the group " + quote(group.name));
    }
  }
}

Tree with_flags(Tree document, const Tree& flags) {
  static_cast<void>(document.entries());  // Rejects what is not a job at all.
  for (const Tree& flag : flags.entries()) {
    const Tree* old = document.find(flag.key());
    std::optional<Tree> both = old == nullptr ? std::nullopt : merged(*old, flag);
    const bool parts_keep_theirs =
        flag.key() == "env" || flag.key() == "require" || flag.key() == "mounts" || flag.key() == "name";
    if (!both && !parts_keep_theirs) erase_everywhere(document, flag.key());
    document.set(flag.key(), std::move(both).value_or(flag));
  }
  check_env_spares_parameters(document, flags);
  return document;
}

}  // namespace allot
