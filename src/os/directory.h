#pragma once

#include "model/quantity.h"
#include "os/files.h"

namespace allot {

/// The size of a file system, and how much of it this account may still fill.
struct Space {
  Bytes capacity = 0;
  Bytes available = 0;
  bool lacks_inodes = false;  ///< They are scarcer than bytes, and `available` counts them.

  /// A disk without free inodes is full too, so each counts for no more than its usual share of bytes in ext4.
  static constexpr Bytes per_inode = 16 * 1024;
  /// What a file takes of `available`, however short it is.
  [[nodiscard]] Bytes smallest_file() const { return lacks_inodes ? per_inode : 4096; }
};

/// Of the file system that has this open file. Nothing if it does not say.
std::optional<Space> space_around(const Fd& file);

/// A name for a file that is the same at any path, and that no other file has while it is open. Empty if there is none.
std::string file_id(const Path& path);

/// An open directory. It stays the same one when it is moved, or when another takes its path.
class Directory {
 public:
  /// Throws a Failure if it cannot be opened.
  explicit Directory(const Path& path);

  /// A path to it that holds wherever it is, but only within this process.
  [[nodiscard]] Path handle() const;
  /// Where it is now, for other processes and for people.
  [[nodiscard]] Path path() const { return read_symlink(handle()); }
  [[nodiscard]] std::string id() const { return file_id(handle()); }

 private:
  Fd fd_;
};

}  // namespace allot
