#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>

#include "model/context.h"
#include "store/logs/log_budget.h"
#include "store/logs/log_files.h"
#include "store/store.h"

namespace allot {

/// Tasks' output: a file for each attempt that wrote any, with both channels in the order in which they arrived.
///
/// Each piece has a fixed place in its file, so it can be written again. Where pieces are missing, the file has a hole
/// and the store has a gap, which a reader sees as a mark. So a log is whole, or says where it is not.
class Logs {
 public:
  Logs(LogFiles& files, Store& store);

  struct Piece {
    std::int64_t index = 0;   ///< How many pieces came before,
    std::int64_t offset = 0;  ///< and how many bytes they had.
    Channel channel = Channel::out;
    std::string_view bytes;
  };

  /// Writes all of a piece, or none. After a refusal the caller tries it again before any later one, or calls
  /// `leave_out`. While a gap is open, what cannot be written joins that gap and is not refused. `cap` is the most that
  /// the job's logs may hold, and `user` is whose they are.
  [[nodiscard]] std::optional<LogRefusal> write(JobId job, AttemptId attempt, const Piece& piece,
                                                std::optional<Bytes> cap = {}, const std::string& user = {});
  /// Opens a gap at a piece that was refused. The next piece that can be written closes it.
  void leave_out(JobId job, AttemptId attempt, const Piece& piece, const std::string& reason);
  /// The attempt has ended, after so many pieces and bytes. If some never came, that is a gap.
  void close(JobId job, AttemptId attempt, std::int64_t pieces, std::int64_t bytes);
  /// Of the file that has all of so many pieces and bytes.
  static std::int64_t length_for(std::int64_t pieces, std::int64_t bytes);

  static constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max();

  struct Excerpt {
    std::string bytes;
    std::int64_t next = 0;  ///< Where to go on; where it began, if there is nothing more yet.
    bool more = false;
  };

  /// About a MiB from `position`, which is 0 or an earlier excerpt's `next`. Throws a Failure if it cannot be read.
  /// `length` is what the file had when its attempt ended, so that one which was cut or removed since gets a mark.
  /// It stops at `end`, which is a position too.
  [[nodiscard]] Excerpt read(JobId job, AttemptId attempt, std::int64_t position, std::optional<Channel> only,
                             std::int64_t length = 0, std::int64_t end = no_end) const;
  /// A position from which to read about the last so many bytes before `end`.
  [[nodiscard]] std::int64_t position_of_last(JobId job, AttemptId attempt, Bytes count,
                                              std::int64_t end = no_end) const;
  /// A sentence that says why the job's output is held back, or else why some is left out. Empty if neither is so.
  [[nodiscard]] std::string notice_for(JobId job) const;
  /// For the admin. Empty unless the disk is nearly full.
  [[nodiscard]] Strings warnings() const;

  /// Whether anything of the job is kept in memory, which `forget` drops once it has ended.
  [[nodiscard]] bool remembers(JobId job) const { return writers_.contains(job); }
  void forget(JobId job);
  bool remove_some(JobId job, AttemptId attempt) { return files_.remove_some(job, attempt); }
  /// All that is left of their files.
  void remove(JobId job);

 private:
  using ByUser = std::map<std::string, Bytes>;
  /// A job that has written since the server started.
  struct Writer {
    LogUsage usage;
    Bytes stored_size = 0;  ///< The store's copy of `usage.size`, which may lag behind.
    std::optional<Bytes> cap;
    std::string user;
    bool has_gaps = false;
    std::map<AttemptId, std::int64_t> lengths;  ///< Of the files of its open attempts, as they were last written.
    std::map<AttemptId, std::string> held;      ///< Why their last piece was refused.
    std::string logged;                         ///< The last reason that went to the server's log.
  };

  Writer& writer_of(JobId job);
  std::optional<LogRefusal> put(JobId job, AttemptId attempt, const Piece& piece, const std::optional<LogGap>& open);
  std::optional<LogRefusal> admit(Writer& writer);
  void add_gap(JobId job, AttemptId attempt, const LogGap& gap);
  void store_size(JobId job, Writer& writer, Bytes allowed_lag = 0);

  LogFiles& files_;
  GapStore& gaps_;
  LogSizeStore& sizes_;
  SettingStore& settings_;
  std::map<JobId, Writer> writers_;
  ByUser in_shortage_;  // As in `LogUsage`.
  std::optional<Space> space_;
  Bytes until_measuring_ = 0;
};

}  // namespace allot
