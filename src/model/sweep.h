#pragma once

#include "model/job.h"

// The parameters of a sweep's tasks, and how they reach a command.
namespace allot {

/// Whether its tasks differ by `each` or `grid`.
inline bool is_sweep(const Job& job) { return !job.each.empty() || !job.grid.empty(); }

/// The values of the grid's variables for one task.
Variables point_of(const std::vector<Axis>& grid, TaskIndex task);

/// What `each` or `grid` adds to every step of the task, `with_readable_names`.
Invocation line_of(const Job& job, TaskIndex task);
/// A name that no shell can read, such as `optim.lr`, is there a second time as `optim_lr`.
Invocation with_readable_names(Invocation line);

/// A step's arguments for one task: with their references filled in, as far as `expand` allows, and then the line's
/// own. `look_up` has all that `expand: true` gives.
Strings arguments_for(const Job& job, Strings arguments, const Invocation& line, const Lookup& look_up);

/// Whether a shell runs the argument at this position, as in `bash -c SCRIPT`. The shell fills in variables itself.
bool is_shell_script(const Strings& arguments, size_t position);

/// The name with '_' in place of what a variable's name cannot have.
std::string as_variable_name(std::string name);

}  // namespace allot
