#pragma once

#include "model/job.h"
#include "model/task.h"
#include "store/sqlite/database.h"

namespace allot {

/// A stretch of an attempt's log file in which output is missing.
struct LogGap {
  std::int64_t first = 0;
  std::optional<std::int64_t> beyond;  ///< Nothing while the gap is open: no later output has been kept.
  std::string reason;
};

/// The gaps in tasks' logs. They are kept here and not in the logs, since the store has room when a log has none.
class GapStore {
 public:
  explicit GapStore(Database& database) : database_(database) {}

  /// Replaces one that begins at the same place.
  void put(JobId job, AttemptId attempt, const LogGap& gap);

  /// The first that does not end by `position`.
  [[nodiscard]] std::optional<LogGap> next(JobId job, AttemptId attempt, std::int64_t position) const;
  [[nodiscard]] std::optional<LogGap> last(JobId job, AttemptId attempt) const;
  /// Among those of all its attempts.
  [[nodiscard]] std::optional<LogGap> last(JobId job) const;

 private:
  Database& database_;
};

}  // namespace allot
