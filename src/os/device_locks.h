#pragma once

#include <cstdint>

#include "model/text.h"
#include "os/fd.h"

namespace allot {

/// Keeps the servers of several accounts on one machine from giving out the same device, without root.
///
/// Each device has a range of bytes of /dev, and each owner a byte in every range, which it locks for reading. So one
/// owner's tasks can share a device, and a lock ends with its process. A device's own node would not do: opening it
/// may wake the card, or shut the task out, and the parts of a card share one.
class DeviceLocks {
 public:
  explicit DeviceLocks(std::string_view owner);

  /// Holds these and no others, or none if another owner has any of them.
  bool hold(const Strings& ids);
  [[nodiscard]] bool held_by_another(std::string_view id) const;

 private:
  Fd directory_;
  std::int64_t own_byte_;
  Strings held_;
};

}  // namespace allot
