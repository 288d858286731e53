#pragma once

#include "cli/command.h"
#include "protocol/submission.h"

// Jobs as the command line takes them: files, flags for their keys, and a command after "--".
namespace allot {

/// A flag for each job key that can be one, and those for reading files.
std::vector<Flag> job_flags();
/// Those that may change when a job is retried.
std::vector<Flag> resource_flags();

Flag device_env_flag();
Strings read_device_env(const Arguments& arguments);

/// The keys that the flags set, as a partial job.
Tree keys_from(const Arguments& arguments);

struct JobInput {
  std::vector<JobDocument> documents;
  std::vector<Job> jobs;
  Strings untranslated;  ///< What other systems' files ask for that no job can.
  Strings losses;        ///< Those, and what allot itself cannot honour.

  /// Lays the keys over each of a file's documents, checks it, and gives any warnings.
  void add(const std::vector<Tree>& given, const std::string& file, const Tree& keys);
};

/// Reads and checks every job, and gives any warnings.
JobInput read_jobs(const Arguments& arguments);
/// The same for jobs that are to run, here and as this user. Losses are refused, unless there is `--lossy`.
Submission read_submission(const Arguments& arguments);

}  // namespace allot
