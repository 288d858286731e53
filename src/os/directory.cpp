#include "os/directory.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <utility>

namespace allot {

std::optional<Space> space_around(const Fd& file) {
  struct statvfs facts{};
  if (fstatvfs(file.get(), &facts) != 0 || facts.f_blocks == 0) return std::nullopt;
  const auto capacity = static_cast<Bytes>(facts.f_blocks * facts.f_frsize);
  const auto available = static_cast<Bytes>(facts.f_bavail * facts.f_frsize);
  if (facts.f_files == 0 || std::cmp_greater_equal(facts.f_favail, available / Space::per_inode))
    return Space{capacity, available};
  return Space{capacity, static_cast<Bytes>(facts.f_favail) * Space::per_inode, true};
}

std::string file_id(const Path& path) {
  struct stat facts{};
  return stat(path.c_str(), &facts) == 0 ? fmt::format("{}:{}", facts.st_dev, facts.st_ino) : "";
}

Directory::Directory(const Path& path) : fd_(open_file(path, O_PATH | O_DIRECTORY)) {}

Path Directory::handle() const { return fmt::format("/proc/self/fd/{}", fd_.get()); }

}  // namespace allot
