#include "store/gap_store.h"

namespace allot {
namespace {

std::optional<LogGap> read_gap(Rows rows) {
  if (!rows.next()) return std::nullopt;
  LogGap gap;
  rows.read(gap.first, gap.beyond, gap.reason);
  return gap;
}

}  // namespace

void GapStore::put(JobId job, AttemptId attempt, const LogGap& gap) {
  database_.change("REPLACE INTO log_gaps VALUES (?, ?, ?, ?, ?)", job, attempt, gap.first, gap.beyond, gap.reason);
}

std::optional<LogGap> GapStore::next(JobId job, AttemptId attempt, std::int64_t position) const {
  return read_gap(database_.query(
      "SELECT first, beyond, reason FROM log_gaps WHERE job = ? AND attempt = ? AND (beyond IS NULL OR beyond > ?) "
      "ORDER BY first LIMIT 1",
      job, attempt, position));
}

std::optional<LogGap> GapStore::last(JobId job, AttemptId attempt) const {
  return read_gap(database_.query(
      "SELECT first, beyond, reason FROM log_gaps WHERE job = ? AND attempt = ? ORDER BY first DESC LIMIT 1", job,
      attempt));
}

std::optional<LogGap> GapStore::last(JobId job) const {
  return read_gap(database_.query(
      "SELECT first, beyond, reason FROM log_gaps WHERE job = ? ORDER BY attempt DESC, first DESC LIMIT 1", job));
}

}  // namespace allot
