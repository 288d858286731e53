#include "store/logs/log_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/log.h"

namespace allot {
namespace {

constexpr Bytes flushed_at_once = mebibyte;
constexpr Bytes freed_at_once = 32 * mebibyte;

std::string log_name(JobId job, AttemptId attempt) {
  return fmt::format("{}/{}", to_string(job), static_cast<std::int64_t>(attempt));
}

}  // namespace

void LogFiles::use(const Path& directory) {
  mkdir(directory.c_str(), S_IRWXU);
  if (Fd opened{::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)}) directory_ = std::move(opened);
}

Fd LogFiles::open(JobId job, AttemptId attempt, int flags) const {
  errno = ENOENT;
  if (!directory_) return {};
  if ((flags & O_CREAT) != 0 && mkdirat(directory_.get(), to_string(job).c_str(), S_IRWXU) != 0 && errno != EEXIST)
    return {};
  return Fd(openat(directory_.get(), log_name(job, attempt).c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

bool LogFiles::write(const Fd& file, std::int64_t position, std::string_view bytes) {
  const std::int64_t unflushed = position - position % flushed_at_once;
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file.get(), bytes.data(), bytes.size(), position);
    if (count < 0 && errno != EINTR) return false;
    if (count <= 0) continue;
    bytes.remove_prefix(count);
    position += count;
  }
  // Left to itself, the kernel gathers gigabytes, and the store's commits then wait behind them.
  if (const std::int64_t full = position - position % flushed_at_once; full > unflushed)
    sync_file_range(file.get(), unflushed, full - unflushed, SYNC_FILE_RANGE_WRITE);
  return true;
}

std::int64_t LogFiles::length_of(JobId job, AttemptId attempt) const {
  struct stat facts{};
  return fstatat(directory_.get(), log_name(job, attempt).c_str(), &facts, 0) == 0 ? facts.st_size : 0;
}

bool LogFiles::remove_some(JobId job, AttemptId attempt) {
  const std::int64_t rest = length_of(job, attempt) - freed_at_once;
  if (rest > 0 && ftruncate(open(job, attempt, O_WRONLY).get(), rest) == 0) return true;
  unlinkat(directory_.get(), log_name(job, attempt).c_str(), 0);
  return false;
}

void LogFiles::remove(JobId job) {
  std::error_code error;
  std::filesystem::remove_all(fmt::format("/proc/self/fd/{}/{}", directory_.get(), to_string(job)), error);
  if (error) log("the logs of job {} cannot be removed: {}", to_string(job), error.message());
}

}  // namespace allot
