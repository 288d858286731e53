#include "spec/sweeps/parameter_slips.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/sweep.h"

namespace allot {
namespace {

/// `$name` or `${name}`, in any case.
struct Mention {
  std::string spelling;
  bool has_braces = false;
};

std::vector<Mention> mentions_of(const std::string& name, std::string_view text) {
  std::vector<Mention> mentions;
  for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 1)) {
    const bool has_braces = text.substr(at).starts_with("${");
    const std::string_view rest = text.substr(at + (has_braces ? 2 : 1));
    if (!equal_ignoring_case(rest.substr(0, name.size()), name)) continue;
    const char next = rest.size() > name.size() ? rest[name.size()] : ' ';
    if (has_braces ? next == '}' : !is_letter(next) && !is_digit(next) && next != '_')
      mentions.push_back({std::string(rest.substr(0, name.size())), has_braces});
  }
  return mentions;
}

/// Whether the task is likely to have a variable of this very name, as it has PATH beside a parameter `path`.
bool is_set_otherwise(const std::string& name, const Invocation& step, const Variables& parameters) {
  const Strings usual{"PATH", "HOME", "USER", "LANG", "HOSTNAME", "RANDOM", "SECONDS"};
  const auto assigns = [&](const std::string& argument) { return argument.find(name + '=') != std::string::npos; };
  return parameters.contains(name) || step.env.contains(name) || std::ranges::count(usual, name) > 0 ||
         std::ranges::any_of(step.arguments, assigns);
}

/// What is wrong with a mention of the parameter `name`, or nothing.
std::string slip_in(const Mention& mention, const std::string& name, bool is_read_by_shell) {
  const std::string written = printable(mention.has_braces ? "${" + mention.spelling + '}' : '$' + mention.spelling);
  const std::string right = is_read_by_shell ? as_variable_name(name) : name;
  if (mention.spelling == right && (mention.has_braces || is_read_by_shell)) return "";
  return fmt::format("{} {}; write '${{{}}}' for the parameter's value", written,
                     mention.spelling != name ? "differs from a parameter in case"
                     : is_read_by_shell       ? "is no variable to a shell"
                                              : "in an argument stays as it is",
                     printable(right));
}

void add_slips(const Job& job, const Invocation& step, size_t position, const Variables& parameters, Strings& slips) {
  const bool is_script = is_shell_script(step.arguments, position);
  if (!is_script && !job.expand.value_or(true)) return;
  for (const auto& [name, value] : parameters) {
    for (const Mention& mention : mentions_of(name, step.arguments[position])) {
      if (mention.spelling != name && is_set_otherwise(mention.spelling, step, parameters)) continue;
      const bool is_read_by_shell = is_script && !(mention.has_braces && job.expand.value_or(false));
      if (const std::string slip = slip_in(mention, name, is_read_by_shell); !slip.empty()) add_new(slips, {slip});
    }
  }
}

}  // namespace

Strings parameter_slips(const Job& job) {
  if (!is_sweep(job)) return {};
  const Variables parameters = line_of(job, 0).env;
  Strings slips;
  for (const Invocation& step : job.options.front().groups.front().steps) {
    for (size_t i = 0; i < step.arguments.size(); ++i) add_slips(job, step, i, parameters, slips);
  }
  return slips;
}

}  // namespace allot
