#pragma once

#include "simulate/summary.h"

namespace allot {

/// The headings, and then a row for each tenant and one for all.
std::vector<Strings> tabulate(const Summary& summary);
/// One HTML file that loads nothing: that table, and for each tenant charts of its devices in use and its jobs waiting.
std::string write_page(const Summary& summary, const std::vector<JobFate>& fates);

}  // namespace allot
