#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/bits.h"
#include "model/quantity.h"
#include "model/text.h"

namespace allot {

/// Lower-case names, each with one value or a list.
using Attributes = std::map<std::string, Strings, std::less<>>;

/// A device's position in `Node::devices`.
using Slot = size_t;
using DeviceSet = Bits<256>;
/// Positions in `Node::cores`.
using CoreSet = Bits<4096>;

/// What is booked of a device: a thousand times the bytes, so that thousandths and bytes are both exact.
using Charge = std::int64_t;

struct Device {
  std::string vendor;
  std::string type;
  std::string model;
  std::string id;
  size_t index = 0;  ///< Among the node's devices of this vendor and type.
  Bytes memory = 0;  ///< 0 if it has none, or none is known.
  Attributes attributes;
  std::optional<size_t> island;  ///< Devices of one node with the same number are linked.
  std::optional<size_t> numa;
  bool declared = false;  ///< Taken from a file, not discovered.

  [[nodiscard]] Charge capacity() const { return std::max<Bytes>(memory, 1) * one_whole; }
  /// Equal for devices that count as the same model.
  [[nodiscard]] std::string kind() const { return vendor + '/' + type + '/' + lower(model); }
  /// What to call it in a message.
  [[nodiscard]] std::string label() const { return model.empty() ? vendor + '/' + type : model; }

  auto operator<=>(const Device&) const = default;
};

/// A hardware thread that a task can be pinned to.
struct Core {
  size_t number = 0;  ///< As the kernel counts.
  size_t numa = 0;

  auto operator<=>(const Core&) const = default;
};

struct Node {
  std::string name;
  std::string address;  ///< How tasks reach one another there.
  Milli cpus = 0;
  Bytes memory = 0;
  Attributes attributes;
  std::vector<Device> devices;
  std::vector<Core> cores;  ///< Siblings side by side. Empty on a declared node, where nothing is pinned.

  auto operator<=>(const Node&) const = default;
};

}  // namespace allot
