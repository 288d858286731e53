#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Attribute values are kept as they were written. The attribute's name and the text decide how they compare.
namespace allot {

struct Version {
  std::vector<std::int64_t> parts;  ///< Without trailing zeros, so that 12 == 12.0.
  std::string suffix;               ///< "-91-generic"

  auto operator<=>(const Version&) const = default;
};

std::optional<Version> read_version(std::string_view text);
bool holds_versions(std::string_view attribute);

/// As versions, as quantities of one dimension, or else as text, which is equal or unordered.
std::partial_ordering compare_values(std::string_view attribute, std::string_view a, std::string_view b);

/// Whether `model` holds the words of `wanted`, whole and in a row, ignoring case.
bool model_matches(std::string_view model, std::string_view wanted);

}  // namespace allot
