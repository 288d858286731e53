#pragma once

#include <array>

// The part of NVML's interface that allot calls, declared here so that building needs nothing from NVIDIA.
namespace allot::nvidia {

using Result = int;
constexpr Result success = 0;
constexpr Result driver_not_loaded = 9;

using Handle = struct OpaqueDevice*;

/// nvmlPciInfo_t
struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  std::array<char, 32> bus_id;
};

/// nvmlMemory_t
struct MemoryInfo {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

/// Enough for any name, UUID or version.
using Text = std::array<char, 96>;

constexpr int p2p_over_nvlink = 2;
constexpr int p2p_ok = 0;

}  // namespace allot::nvidia
