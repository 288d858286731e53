#include "spec/sweeps/each_file.h"

#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "spec/sweeps/csv_header.h"
#include "syntax/csv.h"
#include "syntax/encoding.h"
#include "syntax/json.h"

namespace allot {
namespace {

/// Where the decimal mark is a comma, spreadsheets separate by semicolons. But so do people whose values are lists.
void check_decimal_marks(std::span<const CsvRow> rows) {
  static const RE2 with_comma(R"([-+]?\d+,\d+([eE][-+]?\d+)?)");
  static const RE2 with_point(R"([-+]?\d*\.\d+([eE][-+]?\d+)?)");
  const auto has = [](const CsvRow& row, const RE2& form) {
    return std::ranges::any_of(row.fields, [&](const std::string& field) { return RE2::FullMatch(field, form); });
  };
  const auto row = std::ranges::find_if(rows, [&](const CsvRow& each) { return has(each, with_comma); });
  if (row == rows.end() || std::ranges::any_of(rows, [&](const CsvRow& each) { return has(each, with_point); })) return;
  reject_at(row->where,
            "a comma in this row could be a decimal mark or part of a list; write numbers as 0.1, or else separate the "
            "columns by commas and quote each list");
}

/// As `cat a.csv b.csv` leaves it, perhaps with b's byte order mark.
bool is_header_again(Strings fields, const Strings& names) {
  fields.front() = replace_all(fields.front(), "\xEF\xBB\xBF", "");
  return fields == names;
}

/// Rejects a line of a shell script that would mean something else as a task of its own.
void check_stands_alone(const std::string& command, const Location& where) {
  static const RE2 in_background(R"([^\\&]&(\s+#.*)?$)");
  static const RE2 sets_up(R"((cd|export|set|unset|module|conda activate)\s[^;&|]*|\w+=[^\s;&|]*)");
  if (RE2::PartialMatch(command, in_background)) {
    reject_at(where,
              "this line ends in '&', so its task would end at once, and its command with it; remove each "
              "'&' and 'wait', since allot runs the lines side by side");
  }
  if (RE2::FullMatch(command, sets_up)) {
    reject_at(where,
              "each line runs in a shell of its own, so this one would do nothing for the others; run it before "
              "you submit, or join it to each command with '&&'");
  }
}

Tree lines_of_csv(std::string_view text, const Location& source, std::string_view job) {
  const Sheet sheet = from_header_on(text, source);
  std::vector<CsvRow> rows = parse_csv(sheet.text, sheet.where, sheet.separator);
  Tree lines = Tree::list(source);
  if (rows.empty()) return lines;
  Strings& names = rows.front().fields;
  const bool is_marked = rows.size() > 1 && names.size() > rows[1].fields.size();  // As by "name," above one column.
  while (!names.empty() && names.back().empty()) names.pop_back();  // Spreadsheets leave empty columns at the end.
  const size_t first = std::ranges::find_if_not(names, is_index_name) - names.begin();
  for (const std::string& name : std::span(names).subspan(first)) {
    if (!is_column_name(name)) {
      reject_at(rows.front().where,
                "the first row must name each column as a variable, such as LR, but has {}; add such a row, or put '#' "
                "before a title",
                quote(name));
    }
  }
  if (names.size() == 1 && first == 0 && !is_marked)
    check_lone_column(names.front(), rows.front().where, std::span(rows).subspan(1), job);
  if (std::string_view rest = sheet.text; take_line(rest).find_first_of(";\t") != std::string::npos)
    check_decimal_marks(std::span(rows).subspan(1));
  for (auto& [fields, where, starts_quoted] : std::span(rows).subspan(1)) {
    if (fields.front().starts_with('#') && !starts_quoted)
      reject_at(where, "this row could be a comment or a task; remove it, or quote its first value, as in \"#ff0000\"");
    while (fields.size() > names.size() && fields.back().empty()) fields.pop_back();
    if (names.size() > 1 && is_header_again(fields, names)) continue;
    if (fields.size() != names.size()) {
      reject_at(where, "this row has {}, but the first names {}; quote a value that holds a separator",
                counted(fields.size(), "value"), names.size());
    }
    Tree& env = lines.push(Tree::map(where)).add("env", Tree::map(where));
    for (size_t i = first; i < names.size(); ++i) env.add(names[i], Tree::of(std::move(fields[i]), rows.front().where));
    env.check_keys_are_unique();
  }
  return lines;
}

}  // namespace

Tree parse_each_file(std::string_view bytes, const Location& source, std::string_view job) {
  const std::string text = decode_text(bytes, source);
  if (!trim(text).starts_with('{') && !trim(text).starts_with('[')) return lines_of_csv(text, source, job);
  Tree lines = Tree::list(source);
  for (const Tree& value : parse_json_values(text, source)) {
    for (const Tree& line : value.items()) lines.push(line);
  }
  return lines;
}

Tree parse_command_file(std::string_view bytes, const Location& source) {
  static const RE2 table_name(R"((?i)\.(csv|tsv|jsonl?)$)");
  static const RE2 json_start(R"(^\s*(\{\s*"|\[\s*\{))");
  const std::string text = decode_text(bytes, source);
  if (RE2::PartialMatch(source.source ? *source.source : "", table_name) || RE2::PartialMatch(text, json_start))
    return parse_each_file(bytes, source);

  Tree lines = Tree::list(source);
  int number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const Location where = source.at_line(++number);
    std::string command(trim(take_line(rest)));
    if (command.empty() || command.starts_with('#')) continue;
    for (; command.ends_with('\\') && !rest.empty(); ++number) command.replace(command.size() - 1, 1, take_line(rest));
    check_stands_alone(command, where);
    lines.push(Tree::map(where)).add("command", Tree::of(std::move(command), where));
  }
  if (lines.items().empty()) reject_at(source, "the file holds no command");
  return lines;
}

}  // namespace allot
