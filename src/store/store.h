#pragma once

#include "store/file_store.h"
#include "store/gap_store.h"
#include "store/history_store.h"
#include "store/job_store.h"
#include "store/log_size_store.h"
#include "store/node_store.h"
#include "store/notification_store.h"
#include "store/parameter_store.h"
#include "store/prune_store.h"
#include "store/setting_store.h"
#include "store/speed_store.h"
#include "store/sqlite/store_copy.h"
#include "store/token_store.h"
#include "store/trend_store.h"

namespace allot {

// These names are stored: add to them, never rename.
BOOST_DESCRIBE_STRUCT(Cells, (), (name, model, size, nodes, indices))
BOOST_DESCRIBE_STRUCT(Portion, (), (node, devices))
BOOST_DESCRIBE_STRUCT(Cell, (), (tenant, kind, portions))

/// All that a server must not forget, in one SQLite database, with a part for each subject. Nothing is on disk before
/// `commit`. The parts hold nothing but the connection, and read it through const functions, so a second connection can
/// have parts of its own.
class Store {
  Database database_;

 public:
  /// Migrates an older format.
  explicit Store(const Path& path, Reserve* reserve = nullptr);

  SettingStore settings{database_};
  SubmissionStore submissions{database_};
  JobStore jobs{database_};
  TaskStore tasks{database_};
  ParameterStore parameters{database_};
  NotificationStore notifications{database_};
  FileStore files{database_};
  HistoryStore history{database_};
  SpeedStore speeds{database_};
  NodeStore nodes{database_};
  SiteStore sites{database_};
  TokenStore tokens{database_};
  GapStore log_gaps{database_};
  LogSizeStore log_sizes{database_};
  TrendStore trends{database_};
  PruneStore pruning{database_};

  /// Stores what the scheduler has decided.
  void record(const Changes& changes, Time now);
  /// Fails what is left of a job that can no longer be read. Its nodes then stop its tasks, as they do any that the
  /// server does not know.
  void give_up(JobId id, const std::string& defect, Time now);
  /// The id that the next reservation or attempt is to have.
  [[nodiscard]] std::int64_t next_id() const { return next_id_; }
  [[nodiscard]] CellLayout cell_layout() const;

  /// Throws a Failure unless a request may add so much.
  void require_room(Bytes size) const;
  /// No task may start while that is so.
  [[nodiscard]] bool is_out_of_room() const { return database_.reserve() != nullptr && database_.reserve()->is_low(); }

  void commit() { database_.commit(); }
  /// Commits, and leaves nothing of what was erased in any file.
  void scrub() { database_.scrub(); }
  /// Throws a Failure while the last is still kept, since all have the same path.
  std::shared_ptr<StoreCopy> begin_copy();

 private:
  std::int64_t next_id_ = 1;
  std::weak_ptr<StoreCopy> copy_;
};

}  // namespace allot
