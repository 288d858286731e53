#pragma once

#include <span>
#include <string_view>

#include "syntax/csv.h"

// Finds the line of a CSV file that names its columns, in files as people and their programs save them.
namespace allot {

/// A CSV file from its header on.
struct Sheet {
  std::string_view text;
  Location where;
  char separator = 0;
};

/// Cuts the first line off, with its end.
std::string_view take_line(std::string_view& text);

/// Passes over what people put above a header. Rejects a file in which two lines could be it.
Sheet from_header_on(std::string_view text, const Location& source);

bool is_column_name(const std::string& text);
/// pandas leaves the name of its index empty, and calls it so once it has read it back.
bool is_index_name(const std::string& name);

/// Any text is a table of one column. Rejects what was not meant as one, or may have no header. `job` is the text of
/// the job, which may refer to the name.
void check_lone_column(const std::string& name, const Location& where, std::span<const CsvRow> rows,
                       std::string_view job);

}  // namespace allot
