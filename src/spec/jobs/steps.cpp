#include "spec/jobs/steps.h"

#include <algorithm>

namespace allot {
namespace {

bool agree(const std::string& a, const std::string& b) { return a.empty() || b.empty() || a == b; }

/// Whether one set of devices could serve both. A count and a sum of memory have no common measure.
bool can_share(const Need& a, const Need& b) {
  const bool count_and_sum = (a.split && b.amount.whole > 1) || (b.split && a.amount.whole > 1);
  return agree(a.vendor, b.vendor) && agree(a.type, b.type) && !count_and_sum;
}

void add_test(Need& need, const Test& test) {
  if (std::ranges::count(need.tests, test) == 0) need.tests.push_back(test);
}

Need cover(const Need& a, const Need& b) {
  Need both = a;
  both.vendor = std::max(a.vendor, b.vendor);
  both.type = std::max(a.type, b.type);
  for (const Test& test : b.tests) add_test(both, test);
  both.linked = a.linked || b.linked;
  const auto tolerates_mixing = [](const Need& need) { return need.mixed || (need.amount.whole <= 1 && !need.split); };
  both.mixed = (a.mixed || b.mixed) && tolerates_mixing(a) && tolerates_mixing(b);
  both.split = a.split && b.split;
  both.amount = {std::max(a.amount.whole, b.amount.whole), std::max(a.amount.share, b.amount.share),
                 std::max(a.amount.memory, b.amount.memory)};
  if (both.amount.whole > 0) {
    if (both.amount.memory > 0) add_test(both, {"memory", Operator::at_least, {format_size(both.amount.memory)}});
    both.amount = {.whole = both.amount.whole};
  }
  return both;
}

Needs cover_needs(Needs first, const Needs& second) {
  std::vector<bool> shared(first.size());
  for (const Need& need : second) {
    size_t i = 0;
    while (i < shared.size() && (shared[i] || !can_share(first[i], need))) ++i;
    if (i == shared.size()) {
      first.push_back(need);
    } else {
      first[i] = cover(first[i], need);
      shared[i] = true;
    }
  }
  return first;
}

}  // namespace

Request cover_both(const Request& first, const Request& second) {
  Request distinct;
  for (Needs& needs : multiply(first, second, cover_needs)) {
    if (std::ranges::count(distinct, needs) == 0) distinct.push_back(std::move(needs));
  }
  return distinct;
}

}  // namespace allot
