#pragma once

#include "model/job.h"
#include "model/tenant.h"

namespace allot {

/// Whether the job's user is a member.
using Membership = std::function<bool(const Tenant&)>;

/// Settles whose cells the job uses: the tenant that it names; else the first that lists its user; else `default`; else
/// none. Returns a loss if there is no such tenant, and throws a Failure if it is not the user's.
std::optional<std::string> settle_tenant(Job& job, const std::vector<Tenant>& tenants, const Membership& is_member);

/// The job with each option once for each scope that it may use, in order: its tenant's cells, what is unowned, and
/// what others leave idle. From here on a scope is just one more test on a node.
Job with_scopes(Job job, const std::string& user);

}  // namespace allot
