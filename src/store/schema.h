#pragma once

#include "schedule/life_cycle.h"
#include "store/database.h"
#include "syntax/model_codec.h"

namespace allot {

/// What has been decided about a device, as opposed to read from it.
struct DeviceMark {
  std::optional<std::string> drained;  ///< Each holds its reason.
  std::optional<std::string> quarantined;
  Time quarantine_ends{};
  std::string waived_fault;  ///< A fault that it was restored in spite of.
};

// These names are stored: add to them, never rename.
BOOST_DESCRIBE_ENUM(Phase, absent, queued, resting, assigned, succeeded, failed, cancelled)
BOOST_DESCRIBE_STRUCT(DeviceMark, (), (drained, quarantined, quarantine_ends, waived_fault))
BOOST_DESCRIBE_STRUCT(Progress, (), (submitted_at, eligible_at, started, cancelled, expired, replicas, excused))

/// Brings a new or older database up to date, and refuses a newer one.
void migrate(Database& database);

}  // namespace allot
