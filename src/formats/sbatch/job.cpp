// Translates a batch script into a job.
#include <re2/re2.h>

#include "formats/sbatch/launcher.h"
#include "formats/sbatch/sbatch.h"
#include "formats/sbatch/values.h"
#include "formats/section.h"
#include "model/signals.h"
#include "spec/sweeps/task_list.h"

namespace allot::sbatch {
namespace {

/// The script travels in one argument, and Linux allows 128 KiB for that.
constexpr size_t longest_script = size_t{112} << 10;

/// Slurm's time to begin in the words of the key `begin`, if those can say it.
std::optional<std::string> begin_for(const std::string& text) {
  static const RE2 delay(R"(now(?:\+(\d{1,7}) ?(?:(second|minute|hour|day|week)s?)?)?)");
  static const RE2 by_clock(R"(tomorrow|\d\d?(:\d\d){1,2}|\d\d?(:\d\d)? ?[ap]m|\d{4}-\d\d-\d\d(T\d\d(:\d\d){1,2})?)");
  constexpr int days_in_week = 7;
  const Variables named{
      {"midnight", "0:00"}, {"elevenses", "11:00"}, {"noon", "12:00"}, {"fika", "15:00"}, {"teatime", "16:00"}};
  std::string count;
  std::string unit;
  if (RE2::FullMatch(lower(text), delay, &count, &unit)) {
    return fmt::format("{}{}", leading_number(count).value_or(0) * (unit == "week" ? days_in_week : 1),
                       unit.empty()     ? 's'
                       : unit == "week" ? 'd'
                                        : unit.front());
  }
  if (named.contains(lower(text))) return named.at(lower(text));
  return RE2::FullMatch(text, by_clock) ? std::optional(text) : std::nullopt;
}

/// The way back from a relative directory, as in "../../".
std::string way_back(const std::string& directory) {
  std::string way;
  for (const std::string& name : split(directory, "/")) {
    if (name == "..") {
      way.erase(0, name.size() + 1);
    } else if (name != ".") {
      way += "../";
    }
  }
  return way;
}

class ScriptTranslator {
 public:
  ScriptTranslator(Body body, const Surroundings& around, Translation& out)
      : body_(std::move(body)),
        around_(around),
        out_(out),
        directives_(body_.text, body_.source, out),
        job_(body_.source) {}

  Tree translate() {
    allocation_ = located(body_.source, [&] { return read_allocation(directives_, out_); });
    read_name();
    put_allocation();
    read_array();
    read_time();
    read_signal();
    read_dependencies();
    read_order();
    read_directories();
    read_files();
    Variables env = read_export();
    check_partition();
    directives_.finish();
    warn_of_unread();

    Variables defined = around_.environment;
    defined.insert(env.begin(), env.end());
    if (const Tree* flag = around_.flags.find("env")) defined.merge(read_variables(*flag));
    check_body(body_, allocation_, defined, out_);
    env.merge(launcher_variables(body_, allocation_));
    return job_.put("command", launcher_.command(body_, allocation_)).put("env", env).tree();
  }

 private:
  void put(const std::string& key, const Directive& origin, const std::string& value) {
    job_.put(key, Tree::of(value, origin.where));
  }

  void read_name() {
    const Directive* given = directives_.take("job-name");
    const Tree* flag = around_.flags.find("name");
    const std::string file = body_.source.source ? *body_.source.source : "-";
    launcher_.name = flag != nullptr    ? flag->text()
                     : given != nullptr ? given->value
                     : file == "-"      ? "sbatch"
                                        : file.substr(file.rfind('/') + 1);
    job_.put("name", launcher_.name);
  }

  void put_allocation() {
    for (const auto* key : {"ranks", "ranks_per_node"}) {
      if (const Tree* flag = around_.flags.find(key))
        reject_at(flag->where(), "a batch script has no ranks; give it '#SBATCH --nodes' or '--ntasks'");
    }
    job_.put_if(allocation_.nodes > 1, "ranks", allocation_.nodes)
        .put_if(allocation_.nodes > 1, "ranks_per_node", 1)
        .put("devices", allocation_.devices.empty() ? "" : write_request({allocation_.devices}))
        .put_if(allocation_.cpus.has_value(), "cpus", allocation_.cpus.value_or(1))
        .put_if(allocation_.memory_mib > 0, "memory", format_size(allocation_.memory_mib * mebibyte))
        .put("require", write_tests(allocation_.require));
    if (around_.flags.find("devices") != nullptr) {
      std::erase_if(allocation_.variables, [](const auto& entry) { return entry.first.starts_with("SLURM_GPUS"); });
      allocation_.gpus_per_binding = 0;
    }
    if (const Tree* flag = around_.flags.find("memory")) {
      std::erase_if(allocation_.variables, [](const auto& entry) { return entry.first.starts_with("SLURM_MEM_"); });
      if (read_quantity(flag->text()).value_or(Quantity{}).unit == "b")
        allocation_.variables["SLURM_MEM_PER_NODE"] = std::to_string(read_scalar(*flag, parse_size) / mebibyte);
    }
  }

  void read_array() {
    if (allocation_.nodes > 1)
      return directives_.lose("array", "allot has no arrays of jobs on several nodes, so one runs");
    if (const Directive* given = directives_.take("array")) {
      const size_t percent = given->value.find('%');
      const std::string ranges = replace_all(replace_all(given->value.substr(0, percent), "[", ""), "]", "");
      launcher_.array = allot::read_array(Tree::of(ranges, given->where));
      put("array", *given, ranges);
      if (percent != std::string::npos && given->value.substr(percent) != "%0")
        put("max_running", *given, given->value.substr(percent + 1));
    }
    if (const Tree* flag = around_.flags.find("array")) launcher_.array = allot::read_array(*flag);
    launcher_.has_many_tasks = !launcher_.array.empty() || has_key(around_.flags, {"each", "grid", "replicas"});
  }

  void read_time() {
    const Directive* given = directives_.take("time");
    if (given != nullptr) time_ = given->read(parse_time_limit);
    if (given != nullptr && time_ > Duration{})
      put("time", *given, fmt::format("{}m", time_ / std::chrono::minutes(1)));
  }

  void read_signal() {
    static const RE2 form(R"((?i)(?:[BR]{0,2}:)?(\w+)(?:@(\d{1,5}))?)");
    static const RE2 warning_signals("SIG(HUP|INT|QUIT|TERM|USR1|USR2|URG|XCPU)");
    constexpr std::int64_t usual_lead = 60;
    const Directive* given = directives_.take("signal");
    if (given == nullptr) return;
    std::string name;
    std::string seconds;
    if (!RE2::FullMatch(given->value, form, &name, &seconds))
      reject_at(given->where, "--signal: write {} as in B:USR1@60", quote(given->value));
    name = signal_name(given->read([&](const std::string&) { return parse_signal(name); }));
    const std::chrono::seconds lead(leading_number(seconds).value_or(usual_lead));
    if (!RE2::FullMatch(name, warning_signals))
      return directives_.lose("signal", "allot does not warn with that signal");
    if (lead > std::chrono::hours(1) || (time_ > Duration{} && lead >= time_))
      return directives_.lose("signal", "a warning comes after the start, and at most an hour before the end");
    put("signal", *given, fmt::format("{}@{}s", name, lead.count()));
  }

  void read_dependencies() {
    static const RE2 form(R"((?:([a-z]+):)?(\d+(?:_\d+)?(?::\d+(?:_\d+)?)*))");
    const Variables keys{{"afterok", "after"},
                         {"afterany", "after_any"},
                         {"", "after_any"},
                         {"afternotok", "after_failure"},
                         {"aftercorr", "after_each"}};
    const Directive* given = directives_.take("dependency");
    if (given == nullptr) return;
    if (given->value.find('$') != std::string::npos)
      reject_at(given->where, "--dependency: variables mean nothing in a directive; use --after on the command line");
    std::map<std::string, Strings> after;
    for (const std::string& entry : split(given->value, ",")) {
      std::string kind;
      std::string ids;
      if (RE2::FullMatch(replace_all(entry, "_*", ""), form, &kind, &ids) && keys.contains(kind)) {
        add_new(after[keys.at(kind)], split(replace_all(ids, "_", "."), ":"));
      } else {
        out_.lose(given->where, "the dependency " + quote(entry),
                  "allot has afterok, afterany, afternotok and aftercorr, which must all hold");
      }
    }
    for (const auto& [key, ids] : after) put(key, *given, join(ids, ","));
  }

  void read_order() {
    constexpr std::int64_t most_nice = 1'000'000'000;
    if (const Directive* given = directives_.take("begin")) {
      const auto begin = begin_for(given->value);
      begin ? put("begin", *given, *begin) : directives_.lose("begin", "write now+2hours, 18:00 or 2027-01-05T09:00");
    }
    if (const Directive* given = directives_.take("nice")) {
      const auto nice = given->read(
          [](const std::string& text) { return parse_integer(text.empty() ? "100" : text, -most_nice, most_nice); });
      job_.put_if(nice != 0, "priority", -nice);
    }
  }

  /// Slurm's pattern for a file's name, in the form of a job's `output`.
  std::string path_for(const Directive* given) {
    static const RE2 piece(R"(([^%]*)%(\d*)(.?))");
    if (given == nullptr || given->value.empty()) return "";
    if (lower(given->value) == "none") return "/dev/null";
    const std::string id = launcher_.has_many_tasks ? "%j_%a" : "%j";
    const Variables forms{{"j", id},   {"J", id},   {"A", "%j"},   {"a", "%a"},
                          {"x", "%x"}, {"N", "%N"}, {"%", "%%"},   {"u", replace_all(around_.user, "%", "%%")},
                          {"n", "0"},  {"t", "0"},  {"s", "batch"}};
    std::string path = lower(given->value) == "logs" ? "./" : "";
    re2::StringPiece rest(given->value);
    for (std::string plain, width, letter; RE2::Consume(&rest, piece, &plain, &width, &letter);) {
      path += plain;
      path += forms.contains(letter) ? forms.at(letter) : fmt::format("%%{}{}", width, letter);
      if (!width.empty()) out_.warn(given->where, "numbers in the names of files are not padded");
    }
    return path + std::string(rest);
  }

  void read_directories() {
    const Directive* given = directives_.take("chdir");
    if (given != nullptr) put("workdir", *given, given->value);
    const Tree* flag = around_.flags.find("workdir");
    const std::string workdir = flag != nullptr ? flag->text() : given != nullptr ? given->value : "";
    if (has_key(around_.flags, {"inputs", "snapshot"})) {
      // The private copy stands for the submit directory. It is removed in the end, so no log may be in it.
      launcher_.submit_directory = way_back(workdir);
      launcher_.files_directory = workdir.empty() ? around_.directory : around_.directory + '/' + workdir;
    } else if (!workdir.empty()) {
      launcher_.submit_directory = around_.directory;
    }
  }

  /// Whether a file may be inside the job's container, and so go with it.
  [[nodiscard]] bool may_be_in_container(const std::string& path) const {
    if (around_.flags.find("image") == nullptr || path.empty() || path.starts_with("/dev/")) return false;
    return !launcher_.files_directory.empty() ||
           (starts_with_any(path, {"/", "~/", "../"}) && !path.starts_with(around_.directory + '/'));
  }

  void read_files() {
    const Directive* given_output = directives_.take("output");
    std::string output = path_for(given_output);
    if (output == "/dev/stdout" || output == "/dev/stderr" || around_.flags.find("output") != nullptr) output.clear();
    if (!output.empty()) put("output", *given_output, output);
    launcher_.input = path_for(directives_.take("input"));
    const Directive* given_error = directives_.take("error");
    launcher_.error = path_for(given_error);
    if (launcher_.error == output) launcher_.error.clear();
    if (may_be_in_container(launcher_.error)) {
      out_.warn(given_error->where, "standard error goes to the log, since this file could vanish with the container");
      launcher_.error.clear();
    }

    // A file that several tasks write is never truncated, since that would lose what the others have written.
    const Directive* mode = directives_.take("open-mode");
    if (allocation_.nodes > 1 || (mode != nullptr && lower(mode->value).starts_with('a'))) return;
    for (const std::string& path : {output, launcher_.error}) {
      if (!path.empty() && (!launcher_.has_many_tasks || path.find("%a") != std::string::npos))
        launcher_.emptied.push_back(path);
    }
  }

  Variables read_export() {
    const Directive* given = directives_.take("export");
    Variables env;
    Strings named;
    bool has_all = false;
    for (const std::string& entry : split(given == nullptr ? "ALL" : given->value, ",")) {
      add_variable(env, entry);
      has_all = has_all || lower(entry) == "all";
      if (is_variable_name(entry) && lower(entry) != "all" && lower(entry) != "none" && lower(entry) != "nil")
        named.push_back(entry);
    }
    if (!named.empty()) job_.put("inherit", named);
    if (has_all) job_.put("inherit_locally", true);
    if (!has_all && given != nullptr)
      out_.warn(given->where, "except at a site, the job gets all of your environment, whatever --export leaves out");
    return env;
  }

  /// At some sites the partition alone gives a job its GPUs.
  void check_partition() {
    if (!allocation_.devices.empty() || around_.flags.find("devices") != nullptr) return;
    const Directive* given = directives_.find("partition");
    if (given != nullptr &&
        RE2::PartialMatch(given->value, R"((?i)gpu|dgx|(^|[^a-z])([avhp]100|[hb]200|gh200|a40|l40|t4|mi\d\d\d))"))
      directives_.lose("partition",
                       "it may stand for GPUs, and the script asks for none; add --gpus N, or --devices none");
  }

  void warn_of_unread() {
    for (const ShellComment& comment : body_.scan.comments) {
      if (!comment.text.starts_with(directive_mark) || (comment.starts_line && comment.line < directives_.end_line()))
        continue;
      out_.warn(body_.source.at_line(comment.line),
                fmt::format("{} is ignored, as by sbatch: it {}", quote(comment.text),
                            comment.starts_line ? "comes after the first command" : "does not start its line"));
    }
    for (const auto& [name, value] : around_.environment) {
      if (starts_with_any(name, {"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_CONSTRAINT"}))
        out_.warn(body_.source, fmt::format("the variable {} is not read; use a directive or a flag", printable(name)));
    }
  }

  Body body_;
  const Surroundings& around_;
  Translation& out_;
  Directives directives_;
  Draft job_;
  Allocation allocation_;
  Launcher launcher_;
  Duration time_{};
};

}  // namespace

bool has_directives(std::string_view text) {
  if (text.find(directive_mark) == std::string_view::npos) return false;
  return std::ranges::any_of(scan_shell(text).comments, [](const ShellComment& comment) {
    return comment.starts_line && comment.text.starts_with(directive_mark);
  });
}

bool is_script(std::string_view text, const Location& source) {
  const std::string name = source.source ? *source.source : "";
  return name.ends_with(".sbatch") || name.ends_with(".slurm") ||
         ((text.starts_with("#!") || name.ends_with(".sh")) && has_directives(text));
}

void translate_script(std::string_view text, const Location& source, const Surroundings& around, Translation& out) {
  if (text.size() > longest_script)
    reject_at(source, "a batch script may have at most {}; move the rest to a file that it runs",
              format_size(longest_script));
  out.documents.push_back(ScriptTranslator(read_body(text, source), around, out).translate());
}

}  // namespace allot::sbatch
