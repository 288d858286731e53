#pragma once

#include "devices/probe.h"

// Kinds of device that a YAML file describes, with no code of their own.
namespace allot {

/// Those in /etc/allot/devices and in the user's ~/.config/allot/devices.
std::vector<Path> description_files();

/// Rejects a bad description with an InputError.
std::unique_ptr<Probe> described_probe(const Path& file);

}  // namespace allot
