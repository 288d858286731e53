#pragma once

#include <string_view>

#include "syntax/tree.h"

// Turns the file that `each` names into the list that `read_each` takes.
namespace allot {

/// A file in JSON Lines or CSV. `job` is the text of the job, whose references such as `${lr}` can show that a line is
/// the header.
Tree parse_each_file(std::string_view bytes, const Location& source, std::string_view job = {});

/// The same for a job that has no command. Unless the file is named or written like one of those, each of its lines is
/// a shell command. Empty lines and those that start with '#' are skipped, and a backslash continues a line.
Tree parse_command_file(std::string_view bytes, const Location& source);

}  // namespace allot
