#pragma once

#include "model/job.h"
#include "model/task.h"
#include "os/directory.h"

namespace allot {

/// The files of tasks' logs, JOB/ATTEMPT in an open directory. So a server whose home is replaced never writes into
/// the logs of the next. The simulation overrides the calls that it makes fail.
class LogFiles {
 public:
  explicit LogFiles(const Path& directory) { use(directory); }
  LogFiles(const LogFiles&) = delete;
  LogFiles& operator=(const LogFiles&) = delete;
  virtual ~LogFiles() = default;

  /// Works in this directory from now on, and makes it if it is missing. Keeps to the last if that fails.
  void use(const Path& directory);

  // These two leave errno set when they fail.
  /// With O_CREAT it also makes the job's directory.
  [[nodiscard]] virtual Fd open(JobId job, AttemptId attempt, int flags) const;
  [[nodiscard]] virtual bool write(const Fd& file, std::int64_t position, std::string_view bytes);
  [[nodiscard]] virtual std::optional<Space> space() const { return space_around(directory_); }

  /// It needs no descriptor. 0 if there is no such file.
  [[nodiscard]] std::int64_t length_of(JobId job, AttemptId attempt) const;
  /// A file system takes long to free a large file, so one is cut short step by step. Says whether any of it is left.
  bool remove_some(JobId job, AttemptId attempt);
  void remove(JobId job);

 private:
  Fd directory_;
};

}  // namespace allot
