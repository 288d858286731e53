#include "spec/jobs/request_parser.h"

#include <re2/re2.h>

#include <algorithm>

#include "devices/facts.h"
#include "model/error.h"
#include "model/node.h"
#include "model/value.h"

namespace allot {
namespace {

constexpr size_t longest_request = 1 << 16;
constexpr size_t most_needs = 16;

bool is_name_character(char c) { return is_word({&c, 1}); }

bool is_ordering(Operator op) {
  return op == Operator::less || op == Operator::at_most || op == Operator::greater || op == Operator::at_least;
}

/// Rejects a value that the test could never be true of, for want of the right form.
void check_value(const Test& test, const std::string& value) {
  if (test.op == Operator::matches) {
    const RE2 pattern(value, RE2::Quiet);
    if (!pattern.ok()) reject("{} is not an RE2 pattern: {}", quote(value), pattern.error());
  } else if (test.as_text) {
    return;
  } else if (test.attribute == "memory" || test.attribute == "node.memory") {
    parse_size(value);
  } else if (test.attribute == "index") {
    parse_integer(value, 0, DeviceSet::capacity);
  } else if (holds_versions(test.attribute) && (is_ordering(test.op) || !test.attribute.ends_with("version"))) {
    if (!read_version(value)) reject("{} is not a version such as 8.6 or 12.4.1", quote(value));
  } else if (is_ordering(test.op) && !read_quantity(value) && !read_version(value)) {
    reject("the text {} has no order; test it with ==, != or ~, or write 'as text' before the operator", quote(value));
  }
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {
    if (text.size() > longest_request) reject("a request may have at most {} characters", longest_request);
  }

  /// Runs one rule over the whole text, and adds a caret to any error.
  template <class Rule>
  auto whole(Rule rule) {
    try {
      auto result = (this->*rule)();
      if (!rest().empty())
        reject("unexpected {}; tests follow a comma, and needs are joined by 'and' or 'else'", quote(rest()));
      return result;
    } catch (const InputError& error) {
      constexpr size_t context = 60;
      const size_t from = mark_ > context ? mark_ - context : 0;
      reject("{}\n    {}\n    {}^", error.what(), printable(text_.substr(from, 2 * context)),
             std::string(mark_ - from, ' '));
    }
  }

  std::vector<Needs> request() {
    std::vector<Needs> options{option()};
    while (take_word("else")) options.push_back(option());
    return options;
  }

  std::vector<Test> tests() {
    std::vector<Test> found{test()};
    while (take(",") || take_word("and")) found.push_back(test());
    return found;
  }

  Need name() {
    const std::string first = lower(name_part("a device such as 'gpu' or 'nvidia/gpu', or 'none'"));
    if (first == "none") reject("'none' is an option by itself, as in 'gpu else none'");
    if (text_.substr(at_).starts_with(':')) reject("write the count first, as in '2 {}'", first);
    if (!take("/")) return {.type = first == "any" ? "" : first};
    Need need{.vendor = canonical_vendor(first), .type = lower(name_part("a type of device after the vendor"))};
    if (take("/")) need.tests.push_back({"model", Operator::equal, {value(",=<>")}});
    return need;
  }

 private:
  Needs option() {
    if (take_word("none")) return {};
    Needs needs{need()};
    while (take_word("and")) needs.push_back(need());
    if (needs.size() > most_needs) reject("an option may join at most {} needs", most_needs);
    return needs;
  }

  Need need() {
    const Amount wanted = amount();
    Need need = name();
    need.amount = wanted;
    if (rest().find_first_of("=<>!~") == 0) reject("a test follows a device and a comma, as in 'gpu, memory >= 24GB'");
    while (take(",")) {
      if (take_word("linked")) {
        need.linked = true;
      } else if (take_word("mixed")) {
        need.mixed = true;
      } else if (take_word("split")) {
        if (wanted.memory == 0) reject("'split' needs an amount of memory, as in '40GiB of gpu, split'");
        need.split = true;
      } else {
        need.tests.push_back(test());
      }
    }
    return need;
  }

  Amount amount() {
    if (rest().starts_with('-')) reject("an amount cannot be negative");
    const size_t start = at_;
    const std::string_view number = take_while([](char c) { return is_digit(c) || c == '.'; });
    if (number.empty()) return {.whole = 1};
    const size_t after_number = at_;
    const bool says_of = take_word("of");
    rest();
    const std::string unit(says_of ? "" : take_while(is_letter));
    const bool is_memory = !says_of && take_word("of");
    mark_ = start;
    if (is_memory) return {.memory = memory_amount(std::string(number) + unit)};
    if (const auto size = read_quantity(std::string(number) + unit); size && size->unit == "b" && unit.size() > 1) {
      reject("an amount of memory is followed by 'of' and a device, as in '{}{} of gpu'", number, unit);
    }
    if (!says_of) at_ = after_number;
    return count_or_share(number, says_of);
  }

  static Bytes memory_amount(const std::string& text) {
    const Bytes memory = parse_size(text);
    if (memory == 0) reject("an amount of memory must be above zero");
    return memory;
  }

  static Amount count_or_share(std::string_view number, bool says_of) {
    if (number.find_first_not_of("0.") == std::string_view::npos)
      reject("an amount cannot be zero; write 'none' for no device");
    const Milli amount = parse_thousandths(number);
    if (amount < one_whole) return {.share = amount};
    if (says_of) reject("the amount of memory {0} needs a unit, as in '{0}GiB of'", number);
    if (amount % one_whole != 0)
      reject("{} is neither whole devices nor a share below 1; join two needs with 'and'", number);
    return {.whole = static_cast<size_t>(amount / one_whole)};
  }

  Test test() {
    Test test{.attribute = lower(name_part("a test such as 'memory >= 24GB'"))};
    test.as_text = take_word("as");
    if (test.as_text && !take_word("text")) reject("expected 'text' after 'as'");
    test.op = comparison(test.attribute);
    if (test.op != Operator::exists && test.op != Operator::missing) take_values(test);
    test.or_missing = take_word("or");
    if (test.or_missing && !take_word("missing")) reject("'or' goes only before 'missing'; use 'in [a, b]', or 'else'");
    return test;
  }

  void take_values(Test& test) {
    const bool takes_list = test.op == Operator::any_of || test.op == Operator::all_of;
    if (!takes_list && test.op != Operator::matches && rest().starts_with('['))
      reject("a list goes with 'in' (any of) or 'has' (all of)");
    const bool is_list = takes_list && take("[");
    do {
      test.values.push_back(value(is_list ? ",]" : ","));
      check_value(test, test.values.back());
      if (test.attribute == "vendor" && test.op != Operator::matches)
        test.values.back() = canonical_vendor(test.values.back());
    } while (is_list && take(","));
    if (is_list && !take("]")) reject("expected ']' to close the list");
  }

  Operator comparison(const std::string& attribute) {
    for (size_t i = 0; i < operator_spellings.size(); ++i) {
      const std::string_view spelling = operator_spellings.at(i);
      if (is_letter(spelling.front()) ? take_word(spelling) : take(spelling)) return static_cast<Operator>(i);
    }
    if (rest().starts_with("=>") || rest().starts_with("=<")) reject("write '{}=' instead", rest()[1]);
    if (rest().starts_with('=')) reject("write '==' to test for equality");
    const auto keyword = nearest(attribute, {"linked", "mixed", "split"});
    reject("expected an operator after {}; {}", quote(attribute),
           keyword ? fmt::format("did you mean '{}'?", *keyword) : "use == != < <= > >= ~ in has exists or missing");
  }

  /// Quoted text, or bare text up to one of `ends` or a keyword.
  std::string value(std::string_view ends) {
    const std::string_view text = rest();
    if (text.starts_with('"') || text.starts_with('\'')) return quoted();
    const size_t start = at_;
    while (at_ < text_.size() && ends.find(text_[at_]) == std::string_view::npos && !at_keyword()) ++at_;
    const std::string_view bare = trim(text_.substr(start, at_ - start));
    if (bare.empty()) reject("expected a value");
    if (bare.find_first_of("=<>") != std::string_view::npos)
      reject("{} looks like more than a value; put a comma between tests, or quote it", quote(bare));
    return std::string(bare);
  }

  /// The mark stands for itself where it is doubled.
  std::string quoted() {
    const char mark = text_[at_];
    std::string text;
    while (true) {
      const size_t close = text_.find(mark, ++at_);
      if (close == std::string_view::npos) reject("a quote is never closed");
      text += text_.substr(at_, close - at_);
      at_ = close + 1;
      if (!text_.substr(at_).starts_with(mark)) return text;
      text += mark;
    }
  }

  std::string name_part(std::string_view expected) {
    if (rest().empty() || at_keyword() || !is_name_character(text_[at_])) reject("expected {}", expected);
    return std::string(take_while(is_name_character));
  }

  [[nodiscard]] bool at_word(std::string_view word) const {
    const size_t end = at_ + word.size();
    return equal_ignoring_case(text_.substr(at_, word.size()), word) &&
           (end >= text_.size() || !is_name_character(text_[end]));
  }

  [[nodiscard]] bool at_keyword() const {
    return (at_ == 0 || is_space(text_[at_ - 1])) && (at_word("and") || at_word("else") || at_word("or"));
  }

  /// Skips spaces, and marks the place for errors.
  std::string_view rest() {
    take_while(is_space);
    mark_ = at_;
    return text_.substr(at_);
  }

  bool take(std::string_view symbol) {
    if (!rest().starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  bool take_word(std::string_view word) {
    rest();
    if (!at_word(word)) return false;
    at_ += word.size();
    return true;
  }

  template <class Predicate>
  std::string_view take_while(Predicate accept) {
    const size_t start = at_;
    while (at_ < text_.size() && accept(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t mark_ = 0;
};

}  // namespace

std::vector<Needs> parse_request(std::string_view text) { return Parser(text).whole(&Parser::request); }

std::vector<Test> parse_tests(std::string_view text) { return Parser(text).whole(&Parser::tests); }

Need parse_device_name(std::string_view text) { return Parser(text).whole(&Parser::name); }

}  // namespace allot
