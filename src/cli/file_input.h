#pragma once

#include "cli/command.h"
#include "formats/translate.h"
#include "spec/fleet_file.h"

// Files as the command line takes them, in any format.
namespace allot {

/// --format, --var and --var-file.
std::vector<Flag> format_flags();

class FileInput {
 public:
  explicit FileInput(const Arguments& arguments);

  /// Gives the file's warnings, and leaves its losses to the caller.
  Translation read(const std::string& name);
  /// Rejects a file that holds something else.
  Translation read(const std::string& name, Content wanted);
  /// Rejects a --var that no file had a use for.
  void finish() const;

 private:
  std::string format_;
  Surroundings around_;
  std::set<std::string> used_;
};

/// The sites of these files, or the one that `--only` names. Losses are refused, unless there is `--lossy`.
std::vector<Tree> read_site_files(const Strings& names, const Arguments& arguments);
/// Rejects a file that holds several.
Tree read_one_site(const std::string& name);
/// With a warning for each loss. `--format` counts only if there is no other file for it to be about.
FleetReading read_fleet_file(const std::string& name, Arguments arguments, FleetUse use);

}  // namespace allot
