#include "model/request.h"

#include <fmt/format.h>

#include <algorithm>

namespace allot {
namespace {

std::string describe_value(const std::string& value) {
  const Strings words = split(lower(value), " \t\r\n\f\v");
  const bool has_keyword =
      std::ranges::any_of(words, [](const auto& word) { return word == "and" || word == "else" || word == "or"; });
  if (!has_keyword && !value.empty() && trim(value) == value && value.find_first_of(",[]'\"=<>") == std::string::npos) {
    return value;
  }
  return '"' + replace_all(value, "\"", "\"\"") + '"';
}

std::string describe_amount(const Amount& amount) {
  if (amount.whole > 0) return std::to_string(amount.whole);
  if (amount.memory == 0) return format_thousandths(amount.share);
  if (amount.share == 0) return format_size(amount.memory) + " of";
  return fmt::format("{} (at least {}) of", format_size(amount.memory), format_thousandths(amount.share));
}

}  // namespace

std::string Need::name() const {
  if (type.empty()) return "any";
  return vendor.empty() ? type : vendor + '/' + type;
}

std::string describe(const Test& test) {
  std::string text = fmt::format("{} {}{}", test.attribute, test.as_text ? "as text " : "",
                                 operator_spellings.at(static_cast<size_t>(test.op)));
  const std::string values = join(test.values, ", ", describe_value);
  if (!values.empty())
    text += test.op == Operator::any_of || test.op == Operator::all_of ? " [" + values + ']' : ' ' + values;
  return test.or_missing ? text + " or missing" : text;
}

std::string describe(const Need& need) {
  Strings parts{describe_amount(need.amount) + ' ' + need.name()};
  for (const Test& test : need.tests) parts.push_back(describe(test));
  if (need.linked) parts.emplace_back("linked");
  if (need.mixed) parts.emplace_back("mixed");
  if (need.split) parts.emplace_back("split");
  return join(parts, ", ");
}

std::string describe(const Needs& needs) {
  return needs.empty() ? "none" : join(needs, " and ", [](const Need& need) { return describe(need); });
}

}  // namespace allot
