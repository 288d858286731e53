#pragma once

#include "engines/requests.h"
#include "export/task.h"

// What engines that take a batch script have in common.
namespace allot {

/// Whose flags a job is to have.
struct BatchRequest {
  std::vector<const Kind*> kinds;  ///< Those that fit, the best first; none without a site.
  size_t gpus = 0;

  /// Those of the best kind, with each match of the RE2 pattern's group changed to the number of GPUs. Without GPUs,
  /// the flags that have one are left out.
  [[nodiscard]] Strings flags(const std::string& count_pattern) const;
  /// Whether the engine is still to be asked for GPUs, with these flags in place.
  [[nodiscard]] bool needs_gpus(const Strings& words) const;
};

/// Settles on one option. Tests are resolved against the site, and lost without one.
BatchRequest resolve_for_batch(Export& out);
/// Says so if other kinds than the one that is asked for would have done.
void warn_of_other_kinds(Export& out, const BatchRequest& request);

struct BatchScript {
  std::string directives;
  std::string prologue;  ///< Goes to the directory that the job was submitted from.
  Wording wording;       ///< Its `given` are shell text.
  std::string launcher;  ///< Starts a command once for each rank.
};

std::string write_batch_script(Export& out, BatchScript script);

/// How allot follows what `write_batch_script` wrote.
Following batch_following(bool runs_ranks);

}  // namespace allot
