#include "files/object_directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <list>

#include "files/pieces.h"
#include "net/tls.h"
#include "os/directory.h"
#include "os/host.h"

namespace allot {
namespace {

[[noreturn]] void fail_to_store() {
  if (errno == ENOSPC || errno == EDQUOT) throw NoRoom(std::strerror(errno));
  fail_to("store a file");
}

/// An object that is being written, under another name. It is removed unless it gets its own.
struct ObjectDraft {
  ObjectDraft(const Path& object, const std::string& suffix)
      : name(object),
        path(object.string() + suffix),
        file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)) {}
  ObjectDraft(const ObjectDraft&) = delete;
  ObjectDraft& operator=(const ObjectDraft&) = delete;
  ~ObjectDraft() { remove_file(path); }

  Path name;
  Path path;
  Fd file;
};

}  // namespace

Path ObjectDirectory::path_of(const std::string& digest) const {
  if (!is_digest(digest)) reject("{} is not a SHA-256 in lower-case hexadecimal", quote(digest));
  return path_ / digest;
}

Strings ObjectDirectory::missing(const Strings& digests) const {
  Strings lacking;
  for (const std::string& digest : digests) {
    if (utimensat(AT_FDCWD, path_of(digest).c_str(), nullptr, 0) != 0) lacking.push_back(digest);
  }
  return lacking;
}

Objects ObjectDirectory::read(const Strings& digests) const {
  Objects objects;
  Bytes size = 0;
  for (const std::string& digest : digests) {
    const Path path = path_of(digest);
    const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno == ENOENT) break;
    struct stat facts{};
    if (!file || fstat(file.get(), &facts) != 0) fail_to("read a stored file");
    std::string bytes = read_piece(file, 0, facts.st_size, "a stored file");
    if (sha256(bytes) != digest) {
      remove_file(path);
      break;
    }
    size += std::ssize(bytes);
    objects.emplace(digest, std::move(bytes));
    if (size >= pack_size || objects.size() == objects_in_a_pack) break;
  }
  return objects;
}

/// All are written before any is flushed, so that they share the wait for the disk.
void ObjectDirectory::write(const Objects& objects, bool durable) const {
  for (const Path& directory : {path_.parent_path(), path_}) {
    if (mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_to_store();
  }
  Bytes size = 0;
  for (const auto& [digest, bytes] : objects) size += std::ssize(bytes);
  if (!has_room_for(size)) throw NoRoom("it is nearly full");
  const std::string suffix = '.' + random_token();
  std::list<ObjectDraft> drafts;
  for (const auto& [digest, bytes] : objects) {
    const Fd& file = drafts.emplace_back(path_of(digest), suffix).file;
    if (!file || !write_all(file.get(), bytes)) fail_to_store();
    if (durable) sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
  for (const ObjectDraft& draft : drafts) {
    if (durable && fdatasync(draft.file.get()) != 0) fail_to_store();
  }
  for (const ObjectDraft& draft : drafts) {
    if (rename(draft.path.c_str(), draft.name.c_str()) != 0) fail_to_store();
  }
  if (durable && fsync(open_file(path_, O_RDONLY | O_DIRECTORY).get()) != 0) fail_to_store();
}

void ObjectDirectory::age(const std::string& digest) const {
  constexpr std::array<timespec, 2> long_ago{};
  utimensat(AT_FDCWD, path_of(digest).c_str(), long_ago.data(), 0);
}

void ObjectDirectory::remove_unused(Duration unused_for,
                                    const std::function<bool(const std::string&)>& is_needed) const {
  const auto since = std::filesystem::file_time_type::clock::now() - unused_for;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_, error), end; entry != end; entry.increment(error)) {
    if (is_needed && is_needed(entry->path().filename())) continue;
    if (entry->last_write_time(error) < since && !error) remove_file(entry->path());
  }
}

/// The line is well above the point at which logs have to wait, so files never take their room or the store's. Someone
/// who has little may go below it, so that another's large files do not hold up everyone's.
bool ObjectDirectory::has_room_for(Bytes size) const {
  const std::optional<Space> space = space_around(Fd(open(path_.c_str(), O_PATH | O_CLOEXEC)));
  if (!space) return true;
  const Bytes line = std::min(space->capacity / 8, 1024 * mebibyte);
  if (space->available - size >= line) return true;
  Bytes allowance = (space->available - line / 2) / 2 - size;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_, error), end; entry != end && allowance >= 0;
       entry.increment(error))
    allowance -= std::max(static_cast<Bytes>(entry->file_size(error)), space->smallest_file());
  return allowance >= 0;
}

}  // namespace allot
