#pragma once

#include "formats/format.h"
#include "spec/fleets/fleet_file.h"

// Translates OpenPAI's layouts and jobs, and its scheduler HiveD's configuration. docs/openpai.md has the mapping.
namespace allot::openpai {

bool is_layout(const Tree& document);
void translate_layout(const Tree& document, const Surroundings& around, Translation& out);

bool is_job(const Tree& document);
void translate_job(const Tree& document, const Surroundings& around, Translation& out);

bool is_hived(const Tree& document);
void translate_hived(const Tree& document, const Surroundings& around, Translation& out);
/// Writes a fleet as a HiveD configuration. What that cannot express is added to the losses of `out`.
Tree write_hived(const FleetReading& fleet, Translation& out);

/// Parses a Kubernetes quantity, in which G is 10^9 and a bare number is bytes.
Bytes parse_kubernetes_size(const std::string& text);
/// A device with the vendor and type of a resource name such as "nvidia.com/gpu".
Device device_named(const std::string& resource);

}  // namespace allot::openpai
