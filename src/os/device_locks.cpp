#include "os/device_locks.h"

#include <boost/crc.hpp>
#include <fcntl.h>

#include <algorithm>

namespace allot {
namespace {

constexpr std::int64_t range_size = std::int64_t{1} << 30;

/// The same in every build, since allots of different ages must agree.
std::int64_t checksum(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_block(text.begin(), text.end());
  return crc.checksum();
}

struct flock bytes(short type, std::int64_t first, std::int64_t count) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
}

}  // namespace

DeviceLocks::DeviceLocks(std::string_view owner)
    : directory_(open("/dev", O_RDONLY | O_DIRECTORY | O_CLOEXEC)), own_byte_(1 + checksum(owner) % (range_size - 2)) {}

bool DeviceLocks::hold(const Strings& ids) {
  if (ids == held_) return true;
  const auto set = [&](struct flock lock) { fcntl(directory_.get(), F_OFD_SETLK, &lock); };
  set(bytes(F_UNLCK, 0, 0));
  held_ = ids;
  for (const std::string& id : ids) set(bytes(F_RDLCK, checksum(id) * range_size + own_byte_, 1));
  // Locking comes before looking, so of two who try at once at most one can succeed.
  if (std::ranges::none_of(ids, [&](const std::string& id) { return held_by_another(id); })) return true;
  hold({});
  return false;
}

bool DeviceLocks::held_by_another(std::string_view id) const {
  const auto is_locked = [&](struct flock lock) {
    return fcntl(directory_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  };
  const std::int64_t first = checksum(id) * range_size;
  return is_locked(bytes(F_WRLCK, first, own_byte_)) ||
         is_locked(bytes(F_WRLCK, first + own_byte_ + 1, range_size - own_byte_ - 1));
}

}  // namespace allot
