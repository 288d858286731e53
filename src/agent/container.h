#pragma once

#include <optional>

#include "protocol/messages.h"

namespace allot {

/// $ALLOT_CONTAINER_RUNTIME, or else the first of podman, docker and apptainer that is installed.
std::optional<std::string> container_runtime();

/// Turns the steps of an attempt into commands that run them in its image, with exactly its devices.
class Container {
 public:
  /// `name` is unique on the machine. Throws a Failure if there is no runtime, or a device cannot be passed in.
  Container(const Setup& setup, Image image, std::string name, bool takes_input);

  /// The variables of the result are for the runtime, which hands them on.
  [[nodiscard]] Invocation wrap(Invocation step) const;
  /// What ends the container if its runtime was killed and could not; empty if nothing is needed.
  [[nodiscard]] Strings removal() const;
  /// Whether the runtime puts the container in a cgroup of its own.
  [[nodiscard]] bool sets_own_limits() const { return !is_apptainer_; }

 private:
  void add_devices();
  void add_engine_flags(bool takes_input);

  const Setup& setup_;
  Image image_;
  std::string name_;
  std::string runtime_;
  bool is_apptainer_ = false;
  Strings command_;
};

}  // namespace allot
