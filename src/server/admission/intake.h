#pragma once

#include "engines/direct.h"
#include "protocol/views.h"
#include "schedule/tenancy/membership.h"
#include "server/admission/user_limits.h"
#include "server/auth/caller.h"
#include "server/state/server_state.h"

namespace allot {

/// A job of a submission that has been checked, and has no id yet.
struct Arrival {
  Job job;
  Definition definition;  ///< Without its prerequisites.
  Strings warnings;
};

/// Admission control: turns the documents of one submission into jobs as they are scheduled, or refuses them. It has
/// its own copy of what it needs, so any thread can use it.
class Intake {
 public:
  struct Terms {
    std::string user;
    std::string direct_site;
    bool lossy = false;
    std::vector<Tenant> tenants;
    UserLimits limits;
    std::string objection_to_notify;  ///< Empty if the jobs may have one.
  };

  Intake(const Accounts& accounts, Terms terms) : accounts_(accounts), terms_(std::move(terms)) {}

  /// Takes the submission's next job, and rejects it with an InputError if it is wrong.
  [[nodiscard]] Arrival examine(Tree document) const;

 private:
  const Accounts& accounts_;
  Terms terms_;
};

/// Gives the job a time if its limits call for one. Written into the document, it holds whatever becomes of them.
void settle_time(const UserLimits& limits, Job& job, Definition& definition);
/// Rejects a job that could never be within the limits with an InputError.
void check_within(const UserLimits& limits, const Job& job);
/// Why this caller cannot give a job of this user a `notify` command; empty if they can.
std::string objection_to_notify(const Accounts& accounts, const Caller& caller, const std::string& user);
/// The document, in JSON, of the site whose engine is to get the jobs; empty if allot places them.
std::string direct_site_of(const ServerState& state, const Submission& submission);
/// What that site's engine cannot do of the job.
DirectFile examine_for(const std::string& site, const Job& job);

/// Returns the lines of `each` as pages, and leaves the job and its document a sample. So nothing that later reads or
/// changes the job costs more for a longer sweep.
Strings take_lines(Definition& definition, Job& job);

/// A stored job as it is scheduled, on only the nodes and cells that are open to its user and tenant.
Job job_from(const ServerState& state, const Definition& definition);
/// The same, for one that allot places.
Job job_from(const Accounts& accounts, const Tree& document, const std::string& user);
/// Takes the masks out of a job's `env`, unless the user may lift the fence with them. Says whether there were any.
bool keep_fenced(Job& job, const Accounts& accounts, const std::string& user);
bool keep_fenced(const std::vector<Variables*>& envs, const Accounts& accounts, const std::string& user);
Membership membership_of(const Accounts& accounts, const std::string& user);

}  // namespace allot
