#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/text.h"

namespace allot {

/// What some nodes offer an option, where that is the same for all of them.
struct Finding {
  std::string nodes;  ///< "hopper-0, hopper-1 and 998 more"
  size_t node_count = 0;
  bool never = false;  ///< Never here, as opposed to not now.
  std::string offered;
  std::string held_by;  ///< "job 7, job 9"; empty if nobody is in the way.
};

enum class Verdict : std::uint8_t {
  fits,
  busy,     ///< It would fit if others ended.
  held,     ///< It fits only in room that is held for another job.
  patient,  ///< It does not count yet.
  never,
};

struct OptionReport {
  size_t option = 0;  ///< From 1.
  std::string wanted;
  Verdict verdict = Verdict::never;
  std::string summary;
  std::vector<Finding> findings;  ///< The nearest misses first.
  size_t other_nodes = 0;         ///< Nodes left out of the findings, which miss by more.
  Strings help;
};

struct Explanation {
  std::string summary;
  std::vector<OptionReport> options;
};

/// "hopper: has 0 of 2 H100 free; held by job 7"
std::string describe(const Finding& finding);
/// The whole report on one line.
std::string describe(const OptionReport& report);
/// Indented lines for a terminal, each of which starts with a newline.
std::string describe_in_full(const std::vector<OptionReport>& reports);

}  // namespace allot
