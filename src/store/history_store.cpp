#include "store/history_store.h"

namespace allot {
namespace {

const std::string select_any_attempts =
    "SELECT a.id, task, number, stopping, a.job, outcome, reservation, node, option, device_ids, since, reason, used "
    "FROM attempts a JOIN reservations r ON r.id = reservation ";
const std::string select_attempts = select_any_attempts + "WHERE a.job = ? ";

Attempt read_attempt(Rows& rows) {
  Attempt attempt;
  rows.read(attempt.id, attempt.task, attempt.number, attempt.stopping, attempt.job);
  return attempt;
}

std::vector<AttemptRecord> read_attempts(Rows rows) {
  std::vector<AttemptRecord> attempts;
  while (rows.next()) {
    AttemptRecord& record = attempts.emplace_back(AttemptRecord{read_attempt(rows)});
    rows.read(record.outcome, record.reservation, record.node, record.option, record.device_ids, record.since,
              record.reason);
    const Used so_far = rows.column<std::optional<Used>>().value_or(Used{});
    record.used = record.outcome ? record.outcome->used : so_far;
  }
  return attempts;
}

}  // namespace

void HistoryStore::record(const Changes& changes) {
  for (const Changes::Assignment& assignment : changes.assignments) record(assignment);
  for (const ReservationRecord& destination : changes.destinations) put(destination, 0);
  for (const Changes::Stop& stop : changes.stops)
    database_.change("UPDATE attempts SET stopping = ? WHERE id = ?", stop.attempt.stopping, stop.attempt.id);
  for (const Changes::End& end : changes.ends) record(end);
  for (const Changes::Notice& release : changes.releases)
    database_.change("UPDATE reservations SET released = 1 WHERE id = ?", release.reservation);
  for (const auto& [id, claim] : changes.trimmed) put_claim(id, claim);
  for (const ReservationId id : changes.promotions)
    database_.change("UPDATE reservations SET promoted = 1 WHERE id = ?", id);
  for (const UseRecord& use : changes.uses)
    database_.change("INSERT OR REPLACE INTO uses VALUES (?, ?, ?, ?)", use.tenant, use.user, use.average, use.at);
}

std::vector<UseRecord> HistoryStore::uses() const {
  std::vector<UseRecord> uses;
  for (Rows rows = database_.query("SELECT tenant, user, average, at FROM uses"); rows.next();) {
    UseRecord& use = uses.emplace_back();
    rows.read(use.tenant, use.user, use.average, use.at);
  }
  return uses;
}

void HistoryStore::put(const ReservationRecord& record, size_t new_attempts) {
  database_.change(
      "INSERT INTO reservations (id, job, first_task, option, node, job_group, claim, device_ids, since, by_model, "
      "scope_position, is_destination, reason, attempts) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
      "ON CONFLICT DO UPDATE SET since = excluded.since, is_destination = excluded.is_destination, "
      "attempts = attempts + excluded.attempts",
      record.id, record.job, record.task, record.option, record.node, record.group, record.claim, record.device_ids,
      record.since, record.by_model, record.scope_position, record.is_destination, record.reason, new_attempts);
}

void HistoryStore::record(const Changes::Assignment& assignment) {
  if (assignment.opened) {
    put(*assignment.opened, assignment.attempts.size());
  } else {
    database_.change("UPDATE reservations SET since = ?, attempts = attempts + ? WHERE id = ?", assignment.since,
                     assignment.attempts.size(), assignment.reservation);
  }
  for (const Attempt& attempt : assignment.attempts) {
    database_.change("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)", attempt.id, attempt.job,
                     attempt.task, attempt.number, assignment.reservation, attempt.stopping);
  }
}

void HistoryStore::record(const Changes::End& end) {
  if (end.outcome.ending == Ending::unstarted) {
    remove_attempt(end.attempt.id);
  } else {
    database_.change("UPDATE attempts SET outcome = ? WHERE id = ?", end.outcome, end.attempt.id);
  }
}

/// An attempt's row says where it ran through its reservation. So each gets one of its own number, which holds nothing.
void HistoryStore::add_attempts_elsewhere(const HandoverRecord& handover, const std::string& node,
                                          std::optional<size_t> option) {
  for (const Attempt& attempt : handover.attempts) {
    database_.change(
        "INSERT INTO reservations (id, job, first_task, option, node, job_group, claim, device_ids, since, released, "
        "attempts) VALUES (?, ?, ?, ?, ?, 0, '{}', '[]', ?, 1, 1)",
        attempt.id, handover.job, attempt.task, option, node, handover.started_at);
    database_.change("INSERT INTO attempts VALUES (?1, ?2, ?3, ?4, ?1, ?5, NULL, NULL)", attempt.id, handover.job,
                     attempt.task, attempt.number, attempt.stopping);
  }
}

void HistoryStore::remove_attempt(AttemptId id) {
  database_.change(
      "UPDATE reservations SET attempts = attempts - 1 WHERE id = (SELECT reservation FROM attempts WHERE id = ?)", id);
  database_.change("DELETE FROM attempts WHERE id = ?", id);
}

void HistoryStore::end_attempts(JobId job, const Outcome& outcome) {
  database_.change("UPDATE attempts SET outcome = ? WHERE job = ? AND outcome IS NULL", outcome, job);
  database_.change(
      "UPDATE reservations SET released = 1 WHERE NOT released AND id NOT IN (SELECT reservation FROM attempts WHERE "
      "outcome IS NULL)");
}

void HistoryStore::put_claim(ReservationId id, const Claim& claim) {
  database_.change("UPDATE reservations SET claim = ? WHERE id = ?", claim, id);
}

void HistoryStore::put_ports(ReservationId id, const std::vector<int>& ports) {
  database_.change("UPDATE reservations SET ports = ? WHERE id = ?", ports, id);
}

void HistoryStore::put_used(AttemptId id, const Used& used) {
  database_.change("UPDATE attempts SET used = ? WHERE id = ?", used, id);
}

ReservationRecord HistoryStore::size_of(ReservationId id) const {
  ReservationRecord record;
  if (Rows rows = database_.query("SELECT claim, by_model FROM reservations WHERE id = ?", id); rows.next())
    rows.read(record.claim, record.by_model);
  return record;
}

std::vector<OpenReservation> HistoryStore::open_reservations() const {
  std::vector<OpenReservation> found;
  for (Rows rows = database_.query("SELECT id, job, first_task, option, scope_position, node, job_group, claim, since, "
                                   "promoted, is_destination, reason FROM reservations WHERE NOT released");
       rows.next();) {
    auto& [open, attempts] = found.emplace_back();
    rows.read(open.id, open.job, open.task, open.option, open.scope_position, open.node, open.group, open.claim,
              open.since, open.promoted, open.is_destination, open.reason);
    for (Rows own = database_.query("SELECT id, task, number, stopping, job FROM attempts "
                                    "WHERE reservation = ? AND outcome IS NULL ORDER BY id",
                                    open.id);
         own.next();)
      attempts.push_back(read_attempt(own));
    // It has passed to a job that was prefetched into it.
    if (!attempts.empty() && attempts.front().job != open.job) {
      open.job = attempts.front().job;
      open.task = attempts.front().task;
    }
  }
  return found;
}

std::vector<int> HistoryStore::ports(ReservationId id) const {
  return database_.value<std::vector<int>>("SELECT ports FROM reservations WHERE id = ?", id)
      .value_or(std::vector<int>{});
}

std::optional<AttemptRecord> HistoryStore::attempt(JobId job, AttemptId id) const {
  return first_of(read_attempts(database_.query(select_attempts + "AND a.id = ?", job, id)));
}

std::optional<AttemptRecord> HistoryStore::attempt(JobId job, TaskIndex task, int number) const {
  return first_of(read_attempts(
      database_.query(select_attempts + "AND task = ? AND number <= ? ORDER BY a.id DESC LIMIT 1", job, task, number)));
}

std::vector<AttemptRecord> HistoryStore::attempts(const Reference& of, AttemptId after, size_t limit) const {
  const std::string rest = "AND a.id > ? ORDER BY a.id LIMIT ?";
  if (of.is_one_task())
    return read_attempts(database_.query(select_attempts + "AND task = ? " + rest, of.job, of.task, after, limit));
  if (const auto [first, end] = of.tasks(); of.task)
    return read_attempts(
        database_.query(select_attempts + "AND task >= ? AND task < ? " + rest, of.job, first, end, after, limit));
  return read_attempts(database_.query(select_attempts + rest, of.job, after, limit));
}

std::vector<AttemptRecord> HistoryStore::ended_on(const Strings& nodes, Time since, std::optional<AttemptId>& cursor,
                                                  size_t count) const {
  const std::optional<AttemptId> before = cursor;
  cursor = database_.value<AttemptId>("SELECT id FROM attempts WHERE id < ? ORDER BY id DESC LIMIT 1 OFFSET ?", before,
                                      count - 1);
  const std::string sql = select_any_attempts + R"sql(
    WHERE a.id < ? AND a.id >= ? AND +node IN (SELECT value FROM json_each(?)) AND device_ids != '[]'
      AND outcome ->> 'ended_at' > ? / 1000.0 ORDER BY a.id DESC)sql";
  return read_attempts(database_.query(sql, before, cursor.value_or(AttemptId{}), nodes, since));
}

/// Of a reservation's open attempts, only the first has started.
std::vector<Holdings> HistoryStore::holdings(Time since, std::optional<AttemptId>& cursor, size_t count) const {
  constexpr auto sql = R"sql(
    SELECT a.job, tenant, user, by_model, since, coalesce(claim ->> 'cpus', 0), coalesce(used, '{}'), outcome
    FROM attempts a CROSS JOIN jobs j ON j.id = a.job JOIN reservations r ON r.id = reservation
    JOIN definitions d ON d.job = a.job JOIN submissions s ON s.id = submission
    WHERE a.id > ? AND a.id <= ? AND claim != '{}' AND (ended_at IS NULL OR ended_at >= ?) AND (outcome IS NOT NULL OR
      a.id = (SELECT min(id) FROM attempts WHERE reservation = r.id AND outcome IS NULL)))sql";
  const std::optional<AttemptId> after = cursor;
  cursor =
      database_.value<AttemptId>("SELECT id FROM attempts WHERE id > ? ORDER BY id LIMIT 1 OFFSET ?", after, count - 1);
  std::vector<Holdings> uses;
  for (Rows rows =
           database_.query(sql, after, cursor.value_or(AttemptId{std::numeric_limits<std::int64_t>::max()}), since);
       rows.next();) {
    Holdings& use = uses.emplace_back();
    rows.read(use.job, use.tenant, use.user, use.by_model, use.since, use.cpus, use.used);
    if (const auto outcome = rows.column<std::optional<Outcome>>()) {
      use.since = outcome->started_at;
      use.until = outcome->ended_at;
      use.used = outcome->used;
    }
  }
  return uses;
}

}  // namespace allot
