#pragma once

#include "cli/input/command.h"
#include "formats/translate.h"
#include "spec/fleets/fleet_file.h"

// Reads the job, fleet and site files that a command names, and translates other systems' formats into allot's own. A
// "loss" is something that such a file asks for and that the translation cannot express.
namespace allot {

/// --format, --var and --var-file.
std::vector<Flag> format_flags();

class FileInput {
 public:
  /// `keys` are those that flags will lay over each job.
  explicit FileInput(const Arguments& arguments, Tree keys = {});

  /// Prints the file's warnings. Its losses are left for the caller to report.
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

/// The sites of these files, or the one that `--only` names. A file with losses is refused, unless `--lossy` is given.
std::vector<Tree> read_site_files(const Strings& names, const Arguments& arguments);
/// Rejects a file that holds several.
Tree read_one_site(const std::string& name);
/// Prints a warning for each loss. `--format` applies to this file only if the command names no other.
FleetReading read_fleet_file(const std::string& name, Arguments arguments, FleetUse use);

}  // namespace allot
