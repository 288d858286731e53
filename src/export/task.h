#pragma once

#include "export/export.h"

// What a task runs, as a command with variables where an engine's file can hold that, and else as a shell script.
namespace allot {

/// How an engine's file holds text, and what the engine tells a task.
struct Wording {
  /// allot's variables, in the file's own words. ALLOT_TASK counts from 0 unless `has_indices`.
  Variables given;
  /// Those that only a shell can work out, each with the line that sets it.
  Variables derived;
  /// What else `env` can refer to, such as node.address. Values may refer to `given` as ${NAME}.
  Variables facts;
  std::string (*escape)(const std::string& text) = nullptr;
  /// Text that no escape protects goes by way of a script, which never has `${`, `%{` or `$$` in a row.
  bool (*can_hold)(const std::string& text) = nullptr;
  /// Shell text for the indices of the task's devices; empty if there is none.
  std::string device_list;
  bool one_line = false;  ///< No newline may stand in text.
  bool has_indices = false;
  bool sets_directory = false;
};

/// Sets each of allot's variables that is known before the job runs, where the engine has not given it otherwise.
/// `rank` is the place in its gang of the group's first task.
void add_constants(const Export& out, size_t group, size_t rank, Wording& wording);

/// In the file's words, with `given` among the variables. No arguments leave the command to the image.
Invocation invocation_for(Export& out, size_t group, const Wording& wording);
/// Shell lines that expect `given` to be set.
Strings script_for(Export& out, size_t group, const Wording& wording);

}  // namespace allot
