#include "agent/last_words.h"

#include "devices/facts.h"

namespace allot {
namespace {

/// Enough to reach back over the tracebacks that launchers add after the error itself.
constexpr size_t remembered = 32768;

}  // namespace

void LastWords::hear(std::string_view bytes) {
  words_ += bytes.substr(bytes.size() - std::min(bytes.size(), remembered));
  if (words_.size() > 2 * remembered) words_.erase(0, words_.size() - remembered);
}

std::optional<std::string> LastWords::out_of_device_memory() const {
  Strings phrases{"OOM when allocating tensor", "RESOURCE_EXHAUSTED: Out of memory", "out of device memory"};
  for (const VendorFacts& vendor : known_vendors())
    phrases.insert(phrases.end(), vendor.out_of_memory.begin(), vendor.out_of_memory.end());
  const std::string said = lower(words_);
  const auto found = std::ranges::find_if(
      phrases, [&](const std::string& phrase) { return said.find(lower(phrase)) != std::string::npos; });
  return found == phrases.end() ? std::nullopt : std::optional(*found);
}

}  // namespace allot
