#pragma once

#include <array>

// The part of NVML's interface that allot calls, declared here so that building needs nothing from NVIDIA.
namespace allot::nvidia {

using Result = int;
constexpr Result success = 0;
constexpr Result insufficient_size = 7;
constexpr Result driver_not_loaded = 9;
constexpr Result function_not_found = 13;
constexpr Result gpu_is_lost = 15;
constexpr Result reset_required = 16;

using Handle = struct OpaqueDevice*;
using EventSet = struct OpaqueEventSet*;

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

/// nvmlMemory_t, whose `used` includes what the driver keeps for itself.
struct MemoryInfo {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

/// nvmlMemory_v2_t
struct MemoryInfo2 {
  unsigned version = sizeof(MemoryInfo2) | 2U << 24U;
  unsigned long long total = 0;
  unsigned long long reserved = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};

/// nvmlProcessInfo_v2_t
struct ProcessInfo {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

/// nvmlUtilization_t
struct Utilization {
  unsigned gpu;
  unsigned memory;
};

/// nvmlEventData_t
struct Event {
  Handle device;
  unsigned long long type;
  unsigned long long data;
  unsigned gpu_instance;
  unsigned compute_instance;
};

/// Enough for any name, UUID or version.
using Text = std::array<char, 96>;

constexpr unsigned long long not_available = ~0ULL;
constexpr unsigned long long xid_event = 8;
constexpr unsigned mig_enabled = 1;
constexpr int p2p_over_nvlink = 2;
constexpr int p2p_ok = 0;
constexpr int uncorrected_errors = 1;
constexpr int volatile_counter = 0;
constexpr int die_sensor = 0;

}  // namespace allot::nvidia
