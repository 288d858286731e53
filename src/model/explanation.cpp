#include "model/explanation.h"

#include <fmt/format.h>

namespace allot {

std::string describe(const Finding& finding) {
  return fmt::format("{}: {}{}", finding.nodes, finding.offered,
                     finding.held_by.empty() ? "" : "; held by " + finding.held_by);
}

std::string describe(const OptionReport& report) {
  Strings parts{fmt::format("option {} ({}): {}", report.option, report.wanted, report.summary)};
  for (const Finding& finding : report.findings) parts.push_back(describe(finding));
  for (const std::string& help : report.help) parts.push_back("help: " + help);
  return join(parts, " | ");
}

std::string describe_in_full(const std::vector<OptionReport>& reports) {
  std::string text;
  const auto add = [&](size_t indent, const std::string& line) {
    text += '\n' + std::string(indent, ' ') + printable(line);
  };
  for (const OptionReport& report : reports) {
    add(2, fmt::format("option {} ({}): {}", report.option, report.wanted, report.summary));
    for (const Finding& finding : report.findings) add(4, describe(finding));
    if (report.other_nodes > 0) add(4, fmt::format("{} further from it", counted(report.other_nodes, "more node")));
    for (const std::string& help : report.help) add(4, "help: " + help);
  }
  return text;
}

}  // namespace allot
