#pragma once

#include <string_view>
#include <vector>

#include "model/job.h"
#include "model/shell.h"
#include "syntax/tree.h"

// The ways to make many tasks of one job: `array`, `each` and `grid`.
namespace allot {

constexpr std::int64_t most_tasks = 10'000'000;

/// "0-99,200", or "0-99:10" for every tenth.
std::vector<Range> read_array(const Tree& tree);

/// A map with `env`, and `args` or a whole `command`.
Invocation read_line(const Tree& item);
/// A list of those, for a job whose options have been read.
std::vector<Invocation> read_each(const Tree& list, const Job& job);

/// A map from each variable's name to its values: a list, or one text with commas or line ends outside brackets.
std::vector<Axis> read_grid(const Tree& map);

/// The names of a sweep's parameters, in the order in which its document has them.
Strings parameter_names(const Tree& document);
/// Rejects `flags` whose `env` sets a parameter of the document, since each task's own value would win.
void check_env_spares_parameters(const Tree& document, const Tree& flags);
/// The parameters of a line of `each`: its variables, and its `args` or `command` as one would type them.
Variables parameters_in(const Tree& line);

}  // namespace allot
