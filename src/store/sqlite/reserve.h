#pragma once

#include "model/quantity.h"
#include "os/files.h"

namespace allot {

/// A ballast file: disk space that is set aside while there is some, and given back bit by bit to writes that find the
/// disk or the quota full. It keeps the store working whoever else fills the disk.
class Reserve {
 public:
  /// Takes what it can get. Throws a Failure if the file cannot be opened.
  explicit Reserve(const Path& path);

  /// Frees a little, for a write that is to be tried again at once. False if nothing is left.
  bool draw();
  /// Takes back as much as the disk has room for.
  void refill();

  [[nodiscard]] bool is_whole() const { return size_ >= whole_; }
  /// What is left must go to recording the ends of tasks that run.
  [[nodiscard]] bool is_low() const { return is_disk_full_ && size_ < whole_ / 4; }
  /// Whether the store may take in so much more at once. Only a little may come from the reserve.
  [[nodiscard]] bool allows(Bytes size) const;

 private:
  Fd file_;
  Bytes whole_;
  Bytes size_ = 0;
  bool is_disk_full_ = false;  // The file may also be short for another reason, such as `ulimit -f`.
};

}  // namespace allot
