#pragma once

#include <functional>
#include <optional>

#include "schedule/reservations.h"

namespace allot {

/// Whether there is room once these crews have gone.
using Suffices = std::function<bool(const std::vector<Crew>& gone)>;

/// Those who have to go: of the crews that are leaving anyway, all that are needed; of the rest the fewest, and among
/// those the youngest. Nothing if all are not enough.
std::optional<std::vector<Crew>> choose_victims(std::vector<Crew> candidates, const Suffices& suffices);

bool is_leaving(const Crew& crew);

}  // namespace allot
