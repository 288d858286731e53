#include "model/sweep.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace allot {

Variables point_of(const std::vector<Axis>& grid, TaskIndex task) {
  Variables point;
  for (const auto& [name, values] : std::views::reverse(grid)) {
    point[name] = values[task % values.size()];
    task /= std::ssize(values);
  }
  return point;
}

Invocation line_of(const Job& job, TaskIndex task) {
  return with_readable_names(job.each.empty() ? Invocation{.env = point_of(job.grid, task)} : job.each.at(task));
}

Invocation with_readable_names(Invocation line) {
  Variables readable;
  for (const auto& [name, value] : line.env) {
    if (!is_variable_name(name)) readable.emplace(as_variable_name(name), value);
  }
  line.env.merge(readable);
  return line;
}

Strings arguments_for(const Job& job, Strings arguments, const Invocation& line, const Lookup& look_up) {
  const Strings written = line.env.empty() || job.expand ? Strings{} : arguments;
  // A value that went into the text of a script would be run as part of it.
  for (size_t i = 0; i < written.size(); ++i) {
    if (!is_shell_script(written, i)) arguments[i] = expand(written[i], line.env);
  }
  if (job.expand.value_or(false)) {
    for (std::string& argument : arguments) argument = expand(argument, look_up);
  }
  arguments.insert(arguments.end(), line.arguments.begin(), line.arguments.end());
  return arguments;
}

bool is_shell_script(const Strings& arguments, size_t position) {
  const auto is_shell = [](const std::string& word) {
    const Strings shells{"sh", "bash", "dash", "zsh", "ksh", "ash"};
    return std::ranges::count(shells, word.substr(word.rfind('/') + 1)) > 0;
  };
  const auto asks_for_script = [](const std::string& word) {
    return word.starts_with('-') && !word.starts_with("--") && word.find('c') != std::string::npos;
  };
  // Only the shell's own flags may stand between it and the script, as in `bash -o pipefail -ec SCRIPT`.
  bool is_script = false;
  for (size_t i = position; i-- > 0;) {
    const std::string& word = arguments[i];
    if (is_shell(word)) return is_script;
    const bool is_setting = i > 0 && arguments[i - 1].starts_with('-') && arguments[i - 1].ends_with('o');
    if (!word.starts_with('-') && !is_setting) return false;
    is_script = is_script || asks_for_script(word);
  }
  return false;
}

std::string as_variable_name(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return name;
}

}  // namespace allot
