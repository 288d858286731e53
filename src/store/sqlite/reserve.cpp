#include "store/sqlite/reserve.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "os/directory.h"

namespace allot {
namespace {

constexpr Bytes largest_reserve = 8 * mebibyte;
/// Small, since whoever fills the disk may take what the write leaves over.
constexpr Bytes reserve_step = 32 * 1024;

Bytes reserve_for(const std::optional<Space>& space) {
  return space ? std::min(largest_reserve, space->capacity / 8) : largest_reserve;
}

}  // namespace

Reserve::Reserve(const Path& path)
    : file_(open_file(path, O_RDWR | O_CREAT)),
      whole_(reserve_for(space_around(file_))),
      size_(lseek(file_.get(), 0, SEEK_END)) {
  refill();
}

bool Reserve::allows(Bytes size) const {
  constexpr Bytes little = 64 * 1024;
  if (is_low()) return false;
  const std::optional<Space> space = size > little ? space_around(file_) : std::nullopt;
  // It is written twice, first to the write-ahead log. And it leaves room for logs, and for the next such request.
  return !space || 4 * size <= space->available - std::min(space->capacity / 16, 32 * mebibyte);
}

bool Reserve::draw() {
  is_disk_full_ = true;
  if (size_ <= 0) return false;
  size_ = std::max<Bytes>(size_ - reserve_step, 0);
  return ftruncate(file_.get(), size_) == 0;
}

void Reserve::refill() {
  for (Bytes wanted = whole_ - size_; wanted > 0; wanted = std::min(wanted, whole_ - size_)) {
    const int error = posix_fallocate(file_.get(), size_, wanted);
    is_disk_full_ = error == ENOSPC || error == EDQUOT;
    size_ = lseek(file_.get(), 0, SEEK_END);  // Some file systems keep what they found before they failed.
    if (error != 0) wanted = wanted > reserve_step ? wanted / 2 : 0;
  }
}

}  // namespace allot
