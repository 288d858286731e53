#pragma once

#include <chrono>
#include <map>

#include "devices/nvidia/common.h"
#include "devices/nvidia/nvml_types.h"

namespace allot::nvidia {

/// NVIDIA's management library, loaded at run time. It stays open, since errors come as events.
class Nvml {
 public:
  /// False if there is no library or no driver. Throws a Failure if they do not work together.
  bool start();
  Survey survey();

 private:
  struct Xid {
    std::uint64_t number = 0;
    std::chrono::steady_clock::time_point seen;
  };

  template <class... Args>
  Result call(const char* name, Args... args) const;
  template <class... Args>
  void require(const char* name, Args... args) const;
  template <class... Args>
  std::string text(const char* name, Args... args) const;
  template <class Number, class... Args>
  std::optional<Number> number(const char* name, Args... args) const;
  [[nodiscard]] std::string describe(Result result) const;

  [[nodiscard]] Attributes driver_attributes() const;
  [[nodiscard]] Card read_card(Handle handle, const Attributes& common) const;
  [[nodiscard]] std::vector<MigInstance> read_instances(Handle card) const;
  void read_health(Handle handle, Card& card);
  /// Returns the total.
  Bytes read_memory(Handle handle, Reading& reading) const;
  void read_users(Handle handle, const std::string& kind, Reading& reading) const;
  void collect_events();

  void* library_ = nullptr;
  bool started_ = false;
  EventSet events_ = nullptr;
  std::map<Handle, std::optional<Xid>> watched_;
};

}  // namespace allot::nvidia
