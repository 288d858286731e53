#include "os/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "model/error.h"
#include "model/quantity.h"
#include "model/text.h"

namespace allot {
namespace {

constexpr size_t largest_input = 256 * mebibyte;

std::string read_up_to(int fd, size_t limit) {
  std::string content;
  for (std::string part; content.size() <= limit && !(part = read_some(fd)).empty();) content += part;
  return content;
}

Fd lock(const Path& path, int flags) {
  Fd file = open_file(path, O_RDWR | O_CREAT);
  while (flock(file.get(), LOCK_EX | flags) != 0) {
    if (errno == EWOULDBLOCK) return {};
    if (errno != EINTR) fail_to("lock " + path.string());
  }
  return file;
}

}  // namespace

Fd open_file(const Path& path, int flags) {
  Fd file(open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) fail_to("open " + path.string());
  return file;
}

std::string read_input(const std::string& name) {
  const Fd file = name == "-" ? duplicate(STDIN_FILENO) : Fd(open(name.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content = file ? read_up_to(file.get(), largest_input) : "";
  if (const int error = errno; error != 0) reject_at(Location::in(name), "cannot be read: {}", std::strerror(error));
  if (content.size() > largest_input)
    reject_at(Location::in(name), "a file may have at most {}", format_size(largest_input));
  return content;
}

std::optional<std::string> read_file(const Path& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  return read_up_to(file.get(), largest_input);
}

std::string read_value(const Path& path) { return std::string(trim(read_file(path).value_or(""))); }

std::vector<Path> list_directory(const Path& path) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; entry != end; entry.increment(error))
    entries.push_back(entry->path());
  std::ranges::sort(entries, in_natural_order, &Path::native);
  return entries;
}

std::vector<Path> match_files(const Path& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<Path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths, in_natural_order, &Path::native);
  return paths;
}

void replace_file(const Path& path, std::string_view bytes) {
  const Path draft = Path(path) += ".new";
  const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  if (!write_all(file.get(), bytes) || rename(draft.c_str(), path.c_str()) != 0) fail_to("write " + path.string());
}

void move_file(const Path& from, const Path& to) {
  const Fd source = open_file(from, O_RDONLY);
  const Fd target = open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  constexpr size_t most_at_once = size_t{1} << 30;
  ssize_t copied = 1;
  while (copied > 0) copied = sendfile(target.get(), source.get(), nullptr, most_at_once);
  if (copied < 0 || fsync(target.get()) != 0) {
    const int cause = errno;
    remove_file(to);
    errno = cause;
    fail_to("write " + to.string());
  }
  remove_file(from);
}

void remove_file(const Path& path) { unlink(path.c_str()); }

void make_private_directory(const Path& path) {
  const auto made = [&] { return mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST; };
  if (made()) return;
  if (errno == ENOENT && path.has_relative_path()) make_private_directory(path.parent_path());
  if (!made()) fail_to("make the directory " + path.string());
}

Fd wait_for_lock(const Path& path) { return lock(path, 0); }

Fd try_lock(const Path& path) { return lock(path, LOCK_NB); }

}  // namespace allot
