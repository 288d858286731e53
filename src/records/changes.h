#pragma once

#include "records/cell_layout.h"
#include "records/progress.h"
#include "records/reservation_record.h"
#include "records/speed_record.h"
#include "records/task_table.h"
#include "records/use_record.h"

namespace allot {

/// What the scheduler decided in one round. The records are complete, so they can be stored without the scheduler.
/// The caller stores all of them before it tells anyone.
struct Changes {
  struct JobUpdate {
    JobId id{};
    State state = State::queued;
    TaskCounts counts;
    Progress progress;
    std::vector<TaskTable::Span> tasks;  ///< Only those that changed.
  };
  /// Attempts to run in a reservation: the first of a new one, or more that are prefetched into one that is open.
  struct Assignment {
    ReservationId reservation{};
    size_t option = 0;
    Time since{};  ///< When the reservation's present attempt began.
    std::vector<Attempt> attempts;
    std::optional<ReservationRecord> opened;  ///< If the reservation is new.
  };
  struct Stop {
    NodeId node = 0;
    ReservationId reservation{};
    Attempt attempt;
  };
  struct End {
    Attempt attempt;
    Outcome outcome;
  };
  struct Notice {
    NodeId node = 0;
    ReservationId reservation{};
  };

  std::vector<JobUpdate> jobs;
  std::vector<JobId> direct;  ///< The direct jobs that may have come to have a task that is ready.
  std::vector<Assignment> assignments;
  std::vector<Stop> stops;
  std::vector<End> ends;
  std::vector<Notice> revocations;  ///< The node is to hand back the attempts that were prefetched.
  std::vector<Notice> releases;
  std::vector<Notice> retimed;                           ///< Their time limit has changed.
  std::vector<std::pair<ReservationId, Claim>> trimmed;  ///< What is left of their claims.
  std::vector<ReservationId> unblocked;         ///< The tasks that were evicted for these have gone, so they may start.
  std::vector<ReservationId> promotions;        ///< Borrowers that now count as in their own tenant's cells.
  std::vector<Duration> waits;                  ///< How long each job waited that has started for the first time.
  std::vector<UseRecord> uses;                  ///< Of the users whose reservations have changed.
  std::vector<ReservationRecord> destinations;  ///< Of moves. An assignment opens each once its task has stopped.
  std::vector<ProfileKey> forgotten;            ///< Before `speeds`.
  std::vector<SpeedRecord> speeds;
  std::vector<ProgressRecord> progress;
  std::optional<CellLayout> cell_layout;  ///< If cells have moved.
  std::int64_t next_id = 0;               ///< For the next reservation or attempt.
};

}  // namespace allot
