#pragma once

#include <optional>
#include <string>

#include "model/context.h"
#include "model/task.h"
#include "os/files.h"

namespace allot {

/// Tasks' output: a file for each attempt that wrote any, with both channels in the order in which they arrived.
class Logs {
 public:
  explicit Logs(Path directory) : directory_(std::move(directory)) {}

  struct Piece {
    std::int64_t index = 0;   ///< How many pieces came before,
    std::int64_t offset = 0;  ///< and how many bytes they had.
    Channel channel = Channel::out;
    std::string_view bytes;
  };

  /// Writing a piece again changes nothing. Throws a Failure if it cannot.
  void write(JobId job, AttemptId attempt, const Piece& piece);

  struct Excerpt {
    std::string bytes;
    std::int64_t next = 0;  ///< Where to go on; where it began, if there is nothing more yet.
    bool more = false;
  };

  /// About a MiB from `position`, which is 0 or an earlier excerpt's `next`.
  [[nodiscard]] Excerpt read(JobId job, AttemptId attempt, std::int64_t position, std::optional<Channel> only) const;

  /// Those of all its attempts.
  void remove(JobId job);

 private:
  [[nodiscard]] Path file_of(JobId job, AttemptId attempt) const;

  Path directory_;
};

}  // namespace allot
