#pragma once

#include "server/server.h"

namespace allot {

/// In Prometheus's text format. No label names a job or a user, so the series are bounded by the fleet.
std::string write_metrics(Server& server);

}  // namespace allot
