#pragma once

#include "model/job.h"
#include "store/sqlite/database.h"

namespace allot {

/// How much each job's logs hold, for the limit `--logs`. To add up the files of a large array would take seconds.
class LogSizeStore {
 public:
  explicit LogSizeStore(Database& database) : database_(database) {}

  void put(JobId job, Bytes size) { database_.change("REPLACE INTO log_sizes VALUES (?, ?)", job, size); }
  [[nodiscard]] Bytes of(JobId job) const {
    return database_.value<Bytes>("SELECT size FROM log_sizes WHERE job = ?", job).value_or(0);
  }

 private:
  Database& database_;
};

}  // namespace allot
