#pragma once

#include <vector>

#include "model/job.h"
#include "syntax/tree.h"

// Reads and validates a job document. The flags of `run` and `submit` are job keys too, and go through the same code.
namespace allot {

/// A job, and what its file asks for that allot cannot honour.
struct JobReading {
  Job job;
  Strings losses;
  Strings warnings;
};

/// Reads one job document, whose `each` must already be a list. Rejects bad input with an InputError.
JobReading read_job(const Tree& document);

/// Rejects a job that leaves any of its tasks without a command.
void require_commands(const Job& job, const Location& where);

/// Lays `flags`, a partial job document, over a whole one. A flag wins wherever its key is set, in options, groups
/// and steps too; `env`, `require` and `prefer` add to what is there.
Tree with_flags(Tree document, const Tree& flags);

}  // namespace allot
