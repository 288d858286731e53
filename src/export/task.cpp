#include "export/task.h"

#include <algorithm>

#include "devices/facts.h"
#include "model/sweep.h"
#include "syntax/encoding.h"

namespace allot {
namespace {

/// The script is passed to the shell as one argument, and this is Linux's limit on an argument's length.
constexpr size_t longest_script = 128 * 1024 - 1;
/// Delimits a variable's name inside a text. NUL is safe for this, since no argument or value can contain it.
constexpr char reference_mark = '\0';

bool is_allots_own(std::string_view name) {
  const Strings of_ranks{"RANK",        "LOCAL_RANK", "NODE_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE",
                         "MASTER_ADDR", "MASTER_PORT"};
  return name.starts_with("ALLOT_") || name.starts_with(node_prefix) || name.starts_with("rank.") ||
         std::ranges::count(of_ranks, name) > 0;
}

/// Rewrites a text whose variables are delimited by `reference_mark`: plain pieces go through `literal`, and variable
/// names through `reference`.
template <class Literal, class Reference>
std::string spell(const std::string& marked, Literal literal, Reference reference) {
  std::string text;
  bool is_name = false;
  for (size_t start = 0, end = 0; start <= marked.size(); start = end + 1, is_name = !is_name) {
    end = std::min(marked.find(reference_mark, start), marked.size());
    if (end > start)
      text += is_name ? reference(marked.substr(start, end - start)) : literal(marked.substr(start, end - start));
  }
  return text;
}

class TaskWriter {
 public:
  TaskWriter(Export& out, size_t group, const Wording& wording)
      : out_(out), job_(out.job), group_(group), wording_(wording) {}

  /// The task as a plain command with variables, or nothing if it needs a script.
  std::optional<Invocation> plain() {
    const std::vector<Invocation>& steps = group(0).steps;
    if (steps.size() > 1 || options_differ() || is_sweep(job_) || has_gaps() || !out_.site().setup.empty())
      return std::nullopt;
    Invocation step = marked(0, steps.front(), {});
    bool holds = true;
    const auto put_in_words = [&](std::string& text) {
      const auto escape = [&](const std::string& piece) {
        holds = holds && wording_.can_hold(piece);
        return wording_.escape(piece);
      };
      text = spell(text, escape, [&](const std::string& name) {
        holds = holds && wording_.given.contains(name);
        return holds ? wording_.given.at(name) : "";
      });
    };
    std::ranges::for_each(step.arguments, put_in_words);
    for (auto& [name, value] : step.env) {
      put_in_words(value);
      holds = holds && is_variable_name(name);
    }
    if (!holds || (!step.arguments.empty() && step.arguments.front().find('=') != std::string::npos))
      return std::nullopt;
    if (const Strings lines = preparations(); !lines.empty()) {
      if (step.arguments.empty() || needs_newline_) return std::nullopt;
      step.arguments.insert(step.arguments.begin(),
                            {"sh", "-c", wording_.escape(join(lines, "; ") + "; exec \"$@\""), "sh"});
    }
    return step;
  }

  Strings script() {
    Strings lines = preparations();
    std::map<std::int64_t, Strings> by_option;
    for (size_t option = 0; option < (options_differ() ? job_.options.size() : 1); ++option) {
      std::map<std::int64_t, Strings> by_task;
      for (const Range& range : is_sweep(job_) ? job_.indices : std::vector{Range::only(0)}) {
        // No more could fit into a script.
        for (TaskIndex task = range.first; task < range.end && by_task.size() < longest_script / 8; ++task)
          by_task[task] = run_steps(option, out_.direct ? out_.direct->line : line_of(job_, task));
      }
      by_option[static_cast<std::int64_t>(out_.option_numbers[option])] = choice("ALLOT_TASK", by_task);
    }
    std::ranges::move(choice("ALLOT_OPTION", by_option), std::back_inserter(lines));
    if (needs_newline_) lines.insert(lines.begin(), R"(nl=$(printf '\n_'); nl=${nl%_})");
    return lines;
  }

 private:
  [[nodiscard]] const Group& group(size_t option) const { return job_.options[option].groups[group_]; }

  [[nodiscard]] bool options_differ() const {
    return std::ranges::any_of(job_.options,
                               [&](const Option& each) { return each.groups[group_].steps != group(0).steps; });
  }

  [[nodiscard]] bool has_gaps() const {
    return !wording_.has_indices && out_.copies() > 1 && !job_.gang &&
           job_.indices != std::vector<Range>{{0, job_.indices.back().end}};
  }

  Strings preparations() {
    Strings lines;
    for (const auto& [name, line] : wording_.derived) lines.push_back(line);
    if (has_gaps()) lines.push_back(fmt::format("export ALLOT_TASK=$(( {} ))", index_from_position()));
    if (!job_.keep_logs) lines.emplace_back("exec >/dev/null 2>&1");
    for (const std::string& line : out_.site().setup) lines.push_back(sites_line(line));
    if (!job_.workdir.empty() && !wording_.sets_directory)
      lines.push_back(fmt::format("cd -- {} || exit", word(job_.workdir)));
    if (job_.workdir.empty() && !out_.site().workdir.empty())
      lines.push_back(sites_line(enter_directory_line(out_.site().workdir)));
    if (job_.workdir.empty() && out_.site().workdir.empty() && out_.direct && !out_.direct->directory.empty())
      lines.push_back(fmt::format("cd -- {} 2>/dev/null || true", word(out_.direct->directory)));
    for (const std::string& name : wording_.device_list.empty() ? Strings{} : out_.destination.device_env)
      lines.push_back(fmt::format("export {}=\"{}\"", name, wording_.device_list));
    return lines;
  }

  /// A line of the site's `setup` is shell text already, so it is copied as it is unless the engine would interpret it.
  std::string sites_line(const std::string& line) {
    const bool is_simple =
        wording_.escape == nullptr && line.find_first_of("#&;\n") == std::string::npos && !trim(line).empty();
    return (is_simple ? line : "eval " + word(line)) + " || exit";
  }

  [[nodiscard]] std::string index_from_position() const {
    std::string sum = "ALLOT_TASK";
    TaskIndex position = 0;
    TaskIndex last_end = 0;
    for (const Range& range : job_.indices) {
      if (range.first > last_end) sum += fmt::format(" + (ALLOT_TASK >= {}) * {}", position, range.first - last_end);
      position += range.end - range.first;
      last_end = range.end;
    }
    return sum;
  }

  static Strings choice(std::string_view variable, const std::map<std::int64_t, Strings>& branches) {
    if (branches.size() == 1) return branches.begin()->second;
    Strings cases;
    for (const auto& [value, lines] : branches) cases.push_back(fmt::format("{}) {} ;;", value, join(lines, "; ")));
    return {fmt::format("case ${} in {} esac", variable, join(cases, " "))};
  }

  Strings run_steps(size_t option, const Invocation& line) {
    Strings lines;
    for (const Invocation& each : group(option).steps) {
      const Invocation step = marked(option, each, line);
      if (step.arguments.empty())
        out_.lose("the image's own command", "this job takes a script, which needs a command");
      Strings words{&each == &group(option).steps.back() ? "exec env --" : "env --"};
      for (const auto& [name, value] : step.env) words.push_back(word(fmt::format("{}={}", name, value)));
      // env would read a program name that contains '=' as an assignment, so start such a program through sh.
      if (!step.arguments.empty() && step.arguments.front().find('=') != std::string::npos)
        words.emplace_back(R"(sh -c 'exec "$@"' sh)");
      for (const std::string& argument : step.arguments) words.push_back(word(argument));
      lines.push_back(join(words, " ") + (&each == &group(option).steps.back() ? "" : " || exit"));
    }
    return lines;
  }

  /// Expands a step's variables as allot would at launch. Those whose values only the engine knows stay as names,
  /// between two `reference_mark`s.
  Invocation marked(size_t option, Invocation step, const Invocation& line) {
    const Lookup look_up = [&](std::string_view name) {
      return line.env.contains(name) ? line.env.find(name)->second : referent(name);
    };
    for (auto& [name, value] : step.env) value = expand(value, look_up);
    step.arguments = arguments_for(job_, std::move(step.arguments), line, look_up);
    if (step.arguments.empty() && group(option).image.empty()) {
      out_.warn("the job has no command, so it runs 'true'; give one after '--'");
      step.arguments = {"true"};
    }
    for (const auto& [name, value] : line.env) step.env[name] = value;
    std::erase_if(step.env, [&](const auto& entry) {
      return is_mask_variable(entry.first) ? !group(option).needs.empty() : wording_.given.contains(entry.first);
    });
    return step;
  }

  std::optional<std::string> referent(std::string_view name) {
    if (wording_.given.contains(name) || wording_.derived.contains(name) || is_mask_variable(name))
      return reference_mark + std::string(name) + reference_mark;
    const size_t fallback = name.find(":-");
    if (const auto fact = wording_.facts.find(name.substr(0, fallback)); fact != wording_.facts.end())
      return expand(fact->second, [&](std::string_view inner) { return referent(inner); });
    if (name.starts_with(node_prefix) && fallback != std::string_view::npos)
      return std::string(name.substr(fallback + 2));
    if (name == "ALLOT_ATTEMPT") {
      out_.warn("${ALLOT_ATTEMPT} is always 1, since the engine does not count attempts for a task");
      return "1";
    }
    if (is_allots_own(name)) out_.lose(quote(fmt::format("${{{}}}", name)), "it does not tell a task that");
    return std::nullopt;
  }

  std::string word(const std::string& marked_text) {
    if (marked_text.empty()) return "''";
    return spell(
        marked_text, [&](const std::string& text) { return literal(text); },
        [](const std::string& name) { return "\"$" + name + '"'; });
  }

  /// Quotes text for the shell. Sequences that an engine might interpolate are split by quotes, or written in octal.
  std::string literal(const std::string& text) {
    if (shell_quote(text) == text) return text;
    const bool is_utf8 = repair_utf8(text) == text;
    std::string quoted = "'";
    for (const char c : text) {
      const auto byte = static_cast<unsigned char>(c);
      if (c == '\n' && wording_.one_line) {
        needs_newline_ = true;
        quoted += R"('"$nl"')";
      } else if (c != '\n' && (byte < ' ' || (byte > '~' && !is_utf8))) {
        quoted += fmt::format(R"sh('"$(printf '\{:03o}')"')sh", byte);
      } else if (c == '\'') {
        quoted += R"('\'')";
      } else {
        const bool is_heeded = (quoted.back() == '$' && (c == '{' || c == '$')) || (quoted.back() == '%' && c == '{');
        quoted += (is_heeded && wording_.escape != nullptr ? "''" : "") + std::string(1, c);
      }
    }
    return quoted + '\'';
  }

  Export& out_;
  const Job& job_;
  size_t group_;
  const Wording& wording_;
  bool needs_newline_ = false;
};

}  // namespace

void add_constants(const Export& out, size_t group, size_t rank, Wording& wording) {
  const Job& job = out.job;
  const Group& part = out.option().groups[group];
  Variables& given = wording.given;
  const auto set = [&](const std::string& name, auto number) { given[name] = std::to_string(number); };
  if (out.direct) given["ALLOT_JOB"] = to_string(out.direct->job);
  if (out.direct || (job.retries == 0 && !job.service)) set("ALLOT_ATTEMPT", out.direct ? out.direct->attempt : 1);
  const TaskIndex first = out.direct ? out.direct->task : job.gang ? 0 : job.indices.front().first;
  if (job.has_one_task()) set("ALLOT_TASK", first);
  if (job.options.size() == 1) {
    set("ALLOT_OPTION", out.option_numbers.front());
    set("ALLOT_DEVICE_COUNT", device_count(part));
    given["ALLOT_CPU_COUNT"] = format_thousandths(part.counted_cpus());
  }
  wording.facts.emplace("node.name", "${ALLOT_NODE}");
  if (!job.gang) return;

  set("WORLD_SIZE", job.width());
  if (out.copies() == 1) set("ALLOT_REPLICA", first);
  if (out.copies() > 1 && job.width() == 1) given["ALLOT_REPLICA"] = given["ALLOT_TASK"];
  if (!part.name.empty()) given["ALLOT_GROUP"] = part.name;
  if (part.ranks == 1) {
    set("RANK", rank);
    set("ALLOT_GROUP_RANK", 0);
    if (out.copies() == 1) set("ALLOT_TASK", first + rank);
  }
  if (job.width() == 1) {
    given.insert({{"LOCAL_RANK", "0"},
                  {"NODE_RANK", "0"},
                  {"LOCAL_WORLD_SIZE", "1"},
                  {"ALLOT_NODE_COUNT", "1"},
                  {"MASTER_ADDR", "127.0.0.1"}});
    wording.facts.emplace("rank.0.address", "${node.address}");
  }
}

Invocation invocation_for(Export& out, size_t group, const Wording& wording) {
  TaskWriter writer(out, group, wording);
  std::optional<Invocation> invocation = writer.plain();
  if (!invocation) {
    const std::string script = join(writer.script(), wording.one_line ? "; " : "\n");
    if (script.size() > longest_script)
      out.lose(!is_sweep(out.job)     ? "the command"
               : out.job.each.empty() ? "'grid'"
                                      : "'each'",
               "it makes too long a script");
    // A site's `setup` lines often use `module` or `source`, which need bash.
    invocation = {{out.site().setup.empty() ? "sh" : "bash", "-c", wording.escape(script)}};
  }
  invocation->env.insert(wording.given.begin(), wording.given.end());
  return *invocation;
}

Strings script_for(Export& out, size_t group, const Wording& wording) {
  return TaskWriter(out, group, wording).script();
}

}  // namespace allot
