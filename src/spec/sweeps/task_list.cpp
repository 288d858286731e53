#include "spec/sweeps/task_list.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "devices/facts.h"
#include "model/sweep.h"
#include "spec/fields.h"

namespace allot {
namespace {

constexpr TaskIndex highest_index = 999'999'999'999;
constexpr size_t most_ranges = 100'000;
/// A grid is read whole for each question about its job, as the lines of `each` are not.
constexpr size_t most_grid_values = 50'000;

void parse_ranges(std::string_view text, std::vector<Range>& ranges) {
  static const RE2 form(R"((\d+)(?:\s*-\s*(\d+)(?::(\d+))?)?)");
  for (const std::string& part : split(text, ",")) {
    std::array<std::string, 3> numbers;
    if (!RE2::FullMatch(part, form, numbers.data(), &numbers[1], &numbers[2])) {
      reject("{} is not an index or a range such as 0-99{}", quote(part),
             part.find('%') == std::string::npos ? "" : "; cap running tasks with max_running");
    }
    const TaskIndex first = parse_integer(numbers[0], 0, highest_index);
    const TaskIndex last = numbers[1].empty() ? first : parse_integer(numbers[1], 0, highest_index);
    const TaskIndex step = numbers[2].empty() ? 1 : parse_integer(numbers[2], 1, highest_index);
    if (last < first) reject("the range {} runs backwards; write {}-{}", quote(part), last, first);
    if (step == 1) ranges.push_back({first, last + 1});
    for (TaskIndex index = first; step > 1 && index <= last && ranges.size() <= most_ranges; index += step)
      ranges.push_back(Range::only(index));
    if (ranges.size() > most_ranges) reject("an array may have at most {} separate ranges", most_ranges);
  }
}

/// A shell gets a line's arguments as "$@", and would drop them silently if its script never looks there.
bool takes_arguments(const Job& job) {
  static const RE2 uses_them(R"(\$\{?[@*1-9])");
  const auto takes = [](const Invocation& step) {
    return !is_shell_command(step.arguments) || RE2::PartialMatch(step.arguments[2], uses_them);
  };
  return std::ranges::all_of(
      job.options, [&](const Option& option) { return std::ranges::any_of(option.groups.front().steps, takes); });
}

bool lacks_command(const Job& job) {
  return std::ranges::all_of(job.options, [](const Option& option) {
    const std::vector<Invocation>& steps = option.groups.front().steps;
    return steps.size() == 1 && steps.front().arguments.empty();
  });
}

const Strings task_keys{"args", "env", "command"};

void check_task_keys(const Tree& line) {
  for (const Tree& entry : line.entries()) {
    if (std::ranges::count(task_keys, entry.key()) > 0) continue;
    reject_at(entry.where(), R"(unknown task key {}; a task has args, command and env, as in {{"env": {{"{}": ...}}}})",
              quote(entry.key()), printable(entry.key()));
  }
}

/// Cuts at commas and line ends, except between brackets.
Strings split_values(std::string text) {
  int depth = 0;
  for (char& c : text) {
    if (c == '[' || c == '(' || c == '{') ++depth;
    if (c == ']' || c == ')' || c == '}') depth = std::max(depth - 1, 0);
    if (depth == 0 && (c == ',' || c == '\n')) c = '\0';
  }
  if (depth > 0) reject("a bracket is never closed; a job file's list of values may hold any text");
  return split(text, std::string_view("\0", 1));
}

Strings parse_values(const std::string& text) {
  static const RE2 next_variable(R"((?:^|[\s;])([A-Za-z_][\w.\-/]*)=)");
  Strings values = split_values(text);
  if (values.empty() || values.front().find('=') != std::string::npos) return values;
  for (const std::string& value : values) {
    if (std::string name; !starts_with_any(value, {"[", "(", "{"}) && RE2::PartialMatch(value, next_variable, &name))
      reject("{} seems to start another variable; give each its own, as in --grid {}=...", quote(value), name);
  }
  return values;
}

}  // namespace

std::vector<Range> read_array(const Tree& tree) {
  std::vector<Range> ranges;
  for (const Tree& item : tree.items()) read_scalar(item, [&](std::string_view text) { parse_ranges(text, ranges); });
  if (ranges.empty()) reject_at(tree.where(), "the array is empty; write a range such as 0-99");
  std::ranges::sort(ranges, {}, &Range::first);
  TaskIndex total = 0;
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (i > 0 && ranges[i].first < ranges[i - 1].end)
      reject_at(tree.where(), "the array has index {} twice", ranges[i].first);
    total += ranges[i].end - ranges[i].first;
    if (total > most_tasks) reject_at(tree.where(), "an array may have at most {} tasks", most_tasks);
  }
  return ranges;
}

Invocation read_line(const Tree& item) {
  check_task_keys(item);
  const Fields fields(item, "task", task_keys);
  fields.exclude("command", "args", "the command has its own");
  Invocation line;
  for (const Tree& argument : fields.items("args")) line.arguments.push_back(read_argument(argument));
  if (const Tree* env = fields.find("env")) line.env = read_variables(*env);
  if (const Tree* command = fields.find("command")) line.arguments = read_command(*command);
  return line;
}

std::vector<Invocation> read_each(const Tree& list, const Job& job) {
  if (!list.is_list())
    reject_at(list.where(), "each: expected a list of tasks; only the command line can read them from a file");
  if (list.items().empty())
    reject_at(list.where(), "there is no task for 'each'; a CSV file needs a row of names, then a row for each task");
  const bool arguments_arrive = takes_arguments(job);
  std::vector<Invocation> lines;
  for (const Tree& item : list.items()) {
    const Invocation& line = lines.emplace_back(read_line(item));
    if (const Tree* command = item.find("command")) {
      if (!lacks_command(job))
        reject_at(command->where(), "a task can have a command only if its job has none, and no steps");
    } else if (!line.arguments.empty() && !arguments_arrive) {
      reject_at(item.where(),
                "these args would be lost, since the command is a string that does not use them; add \"$@\" to it, or "
                "write it as a list");
    }
  }
  return lines;
}

std::vector<Axis> read_grid(const Tree& map) {
  static const RE2 name(R"([A-Za-z_][\w.\-/]*)");
  std::vector<Axis> grid;
  std::int64_t points = 1;
  size_t values = 0;
  for (const Tree& entry : map.entries()) {
    if (!RE2::FullMatch(entry.key(), name) || is_mask_variable(entry.key()))
      reject_at(entry.where(), "{} cannot be a variable of a grid; write one such as lr=0.1,0.01", quote(entry.key()));
    if (std::ranges::count(grid, entry.key(), &Axis::name) > 0)
      reject_at(entry.where(), "the grid has {} twice; give all of its values at once", quote(entry.key()));
    Axis& axis = grid.emplace_back(Axis{entry.key()});
    for (const Tree& item : entry.items()) axis.values.push_back(read_argument(item));
    if (entry.is_scalar()) axis.values = read_scalar(entry, parse_values);
    if (axis.values.empty()) reject_at(entry.where(), "the grid has no value for {}", quote(entry.key()));
    values += axis.values.size();
    if (values > most_grid_values)
      reject_at(entry.where(), "a grid may list at most {} values; 'each' takes a longer list", most_grid_values);
    points *= std::ssize(axis.values);
    if (points > most_tasks) reject_at(map.where(), "a grid may have at most {} tasks", most_tasks);
  }
  if (grid.empty()) reject_at(map.where(), "the grid is empty; write a variable and its values, as in lr: [0.1, 0.01]");
  return grid;
}

Strings parameter_names(const Tree& document) {
  Strings names;
  std::set<std::string_view> seen;
  const auto add = [&](const Tree& entry) {
    if (seen.insert(entry.key()).second) names.push_back(entry.key());
  };
  if (const Tree* grid = document.find("grid")) std::ranges::for_each(grid->children(), add);
  if (const Tree* each = document.find("each")) {
    for (const Tree& part : each->children() | std::views::transform([](const Tree& line) {
                              return std::span(line.children());
                            }) | std::views::join)
      part.key() == "env" ? void(std::ranges::for_each(part.children(), add)) : add(part);
  }
  return names;
}

void check_env_spares_parameters(const Tree& document, const Tree& flags) {
  const Tree* env = flags.find("env");
  if (env == nullptr) return;
  for (const std::string& name : parameter_names(document)) {
    if (env->find(name) != nullptr || env->find(as_variable_name(name)) != nullptr)
      reject(
          "--env cannot set {}, which is a parameter that each task has its own value for; submit the values that you "
          "want with --grid or --each",
          quote(name));
  }
}

Variables parameters_in(const Tree& line) {
  Variables parameters;
  if (const Tree* env = line.find("env")) parameters = read_variables(*env);
  for (const auto* key : {"command", "args"}) {
    if (const Tree* words = line.find(key)) {
      const auto typed = [&](const Tree& word) { return words->is_list() ? shell_quote(word.text()) : word.text(); };
      parameters.emplace(key, join(words->items(), " ", typed));
    }
  }
  return parameters;
}

}  // namespace allot
