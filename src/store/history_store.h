#pragma once

#include "records/changes.h"
#include "store/site_store.h"

namespace allot {

/// What one attempt held.
struct Holdings {
  JobId job{};
  std::string tenant;
  std::string user;
  DeviceAmounts by_model;
  Time since{};
  std::optional<Time> until;
  Milli cpus = 0;
  Used used;
};

struct AttemptRecord {
  Attempt attempt;
  std::optional<Outcome> outcome;
  ReservationId reservation{};
  std::string node;
  std::optional<size_t> option;  ///< An engine that has options of its own may not tell.
  Strings device_ids;
  Time since{};
  std::string reason;  ///< As in `Reservation`.
  Used used;           ///< So far, if it runs.
};

/// A reservation that has not been released, with the attempts that have not ended.
struct OpenReservation {
  ReservationRecord record;
  std::vector<Attempt> attempts;
};

/// What has run where, and what runs now: reservations and their attempts.
class HistoryStore {
 public:
  explicit HistoryStore(Database& database) : database_(database) {}

  /// All that the changes say of reservations, attempts and use.
  void record(const Changes& changes);
  /// For a task of a direct job that its engine has just started.
  void add_attempts_elsewhere(const HandoverRecord& handover, const std::string& node, std::optional<size_t> option);
  /// Ends the job's open attempts, and releases the reservations that this leaves without any.
  void end_attempts(JobId job, const Outcome& outcome);
  void remove_attempt(AttemptId id);
  void put_claim(ReservationId id, const Claim& claim);
  void put_ports(ReservationId id, const std::vector<int>& ports);
  void put_used(AttemptId id, const Used& used);

  [[nodiscard]] std::vector<OpenReservation> open_reservations() const;
  [[nodiscard]] std::vector<int> ports(ReservationId id) const;
  /// Of its record, only the claim and the amounts by model.
  [[nodiscard]] ReservationRecord size_of(ReservationId id) const;
  [[nodiscard]] std::optional<AttemptRecord> attempt(JobId job, AttemptId id) const;
  [[nodiscard]] std::optional<AttemptRecord> attempt(JobId job, TaskIndex task, int number) const;
  /// In the order in which they were assigned.
  [[nodiscard]] std::vector<AttemptRecord> attempts(const Reference& of, AttemptId after, size_t limit) const;
  /// Each user's past use, for fair share.
  [[nodiscard]] std::vector<UseRecord> uses() const;
  /// Looks at the next `count` attempts after `cursor`, and moves that on, or clears it at the end. Returns those
  /// whose job had not ended by then.
  [[nodiscard]] std::vector<Holdings> holdings(Time since, std::optional<AttemptId>& cursor, size_t count) const;
  /// Looks at the `count` attempts before `cursor`, the newest first, and moves that back, or clears it at the start.
  /// Returns those that ran on devices of these nodes, and ended after `since`.
  [[nodiscard]] std::vector<AttemptRecord> ended_on(const Strings& nodes, Time since, std::optional<AttemptId>& cursor,
                                                    size_t count) const;

 private:
  void put(const ReservationRecord& record, size_t new_attempts);
  void record(const Changes::Assignment& assignment);
  void record(const Changes::End& end);

  Database& database_;
};

}  // namespace allot
