#include "model/value.h"

#include <algorithm>
#include <charconv>

#include "model/quantity.h"
#include "model/text.h"

namespace allot {

std::optional<Version> read_version(std::string_view text) {
  text = trim(text);
  if (text.starts_with('v')) text.remove_prefix(1);
  Version version;
  while (true) {
    if (text.empty() || !is_digit(text.front())) return std::nullopt;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), version.parts.emplace_back());
    if (error != std::errc{}) return std::nullopt;
    text = {end, text.end()};
    if (!text.starts_with('.')) break;
    text.remove_prefix(1);
  }
  if (!text.empty() && !text.starts_with('-') && !text.starts_with('+')) return std::nullopt;
  while (!version.parts.empty() && version.parts.back() == 0) version.parts.pop_back();
  version.suffix = lower(text);
  return version;
}

bool holds_versions(std::string_view attribute) {
  return attribute == "capability" || attribute == "driver" || attribute == "cuda" || attribute == "runtimes" ||
         attribute.ends_with("version");
}

std::partial_ordering compare_values(std::string_view attribute, std::string_view a, std::string_view b) {
  if (holds_versions(attribute) || std::ranges::count(a, '.') >= 2 || std::ranges::count(b, '.') >= 2) {
    const auto left = read_version(a);
    const auto right = read_version(b);
    if (left && right) return *left <=> *right;
  }
  const auto left = read_quantity(a);
  const auto right = read_quantity(b);
  if (left && right && left->unit == right->unit) return left->billionths <=> right->billionths;
  return equal_ignoring_case(a, b) ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

bool model_matches(std::string_view model, std::string_view wanted) {
  constexpr std::string_view word_ends = " -_";
  const Strings words = split(lower(model), word_ends);
  return !std::ranges::search(words, split(lower(wanted), word_ends)).empty();
}

}  // namespace allot
