#include "spec/sweeps/csv_header.h"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

#include "model/quantity.h"

namespace allot {
namespace {

/// How far down the header may be.
constexpr int most_lines_above_header = 50;

/// The fields of one line, without the empty ones that spreadsheets leave at its end. None if it is no CSV.
Strings fields_in(std::string_view line, char separator) {
  try {
    const std::vector<CsvRow> rows = parse_csv(line, {}, separator);
    Strings fields = rows.empty() ? Strings{} : rows.front().fields;
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    return fields;
  } catch (const InputError&) {
    return {};
  }
}

bool is_header(const Strings& fields) {
  const auto first = std::ranges::find_if_not(fields, is_index_name);
  return first != fields.end() && std::all_of(first, fields.end(), is_column_name);
}

bool has_spaces(const Strings& names) { return join(names, "").find(' ') != std::string::npos; }

bool is_figure(std::string_view text) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  return (error != std::errc::invalid_argument && rest == text.end()) || read_quantity(text).has_value();
}

/// How many figures there are with spaces between them. None if the text has anything else.
size_t figures_in(std::string_view text) {
  const Strings words = split(text, " ");
  return std::ranges::all_of(words, is_figure) ? words.size() : 0;
}

/// NumPy writes its header as a comment. Rejects a comment above a line that could be the header just as well.
bool is_header_of(const Sheet& comment, const Strings& fields, int line) {
  std::string_view text = comment.text;
  const Strings names = fields_in(take_line(text), comment.separator);
  if (!is_header(names) || fields.empty()) return false;
  if (has_spaces(names)) return names.size() == 1 && fields.size() == 1 && figures_in(fields.front()) > 1;
  if (std::ranges::all_of(fields, is_figure)) return true;
  if (names.size() == 1 || names.size() != fields.size()) return false;
  if (is_header(fields)) {
    reject_at(
        comment.where,
        "this comment or line {} could name the columns; remove the '#' if this line does, or else the whole line",
        line);
  }
  return true;
}

/// Passes over empty lines, comments and Excel's "sep=;".
Sheet without_preamble(Sheet sheet) {
  static const RE2 declaration(R"re("?sep=(.)"?[,;\t]*)re");
  std::optional<Sheet> last_comment;
  for (std::string_view rest = sheet.text; !rest.empty(); sheet.text = rest, ++sheet.where.line) {
    const std::string line(take_line(rest));
    if (trim(line).starts_with('#') || line.starts_with("\"#")) {
      last_comment = Sheet{sheet.text.substr(line.find('#') + 1), sheet.where, sheet.separator};
    } else if (line.find_first_not_of(",;\t \"") != std::string::npos &&
               !RE2::FullMatch(line, declaration, &sheet.separator)) {
      const Strings fields = fields_in(line, sheet.separator);
      return last_comment && is_header_of(*last_comment, fields, sheet.where.line) ? *last_comment : sheet;
    }
  }
  return sheet;
}

/// Passes over a title: lines with fewer fields than the header below them. Where a title could be the header, the file
/// is refused, since each reading would run other tasks.
Sheet without_title(const Sheet& sheet) {
  std::string_view rest = sheet.text;
  const Strings first = fields_in(take_line(rest), sheet.separator);
  const bool is_plain = is_header(first) && !has_spaces(first);
  size_t widest = first.size();
  for (int line = 1; line < most_lines_above_header && !rest.empty(); ++line) {
    const Sheet below{rest, sheet.where.at_line(sheet.where.line + line), sheet.separator};
    const Strings fields = fields_in(take_line(rest), sheet.separator);
    if (fields.empty() || fields.front().starts_with('#')) continue;
    if (is_header(fields) && fields.size() > widest) {
      const Strings row = fields_in(take_line(rest), sheet.separator);
      return is_plain && (row.size() != fields.size() || is_header(row)) ? sheet : below;
    }
    if (is_header(first) && fields.size() <= widest) {
      if (!is_plain && fields.size() == widest && is_header(fields) && !has_spaces(fields)) {
        reject_at(
            sheet.where,
            "this line or line {} could name the columns; put '#' before a title, or write names with '_' for spaces",
            below.where.line);
      }
      if (is_plain || widest > 1) break;
    }
    widest = std::max(widest, fields.size());
  }
  return sheet;
}

/// What the names in a listing share: their extension, or else their first directory, or else all but their numbers.
std::string form_of_file_name(std::string name) {
  static const RE2 extension(R"((\.[A-Za-z]\w*)$)");
  static const RE2 number(R"(\d+)");
  if (std::string found; RE2::PartialMatch(name, extension, &found)) return lower(found);
  if (const size_t slash = name.find('/'); slash != std::string::npos) name.resize(slash + 1);
  RE2::GlobalReplace(&name, number, "0");
  return name;
}

/// In a list of bare names, nothing sets the first apart, unless it alone is in capitals.
bool could_be_a_value(const std::string& name, std::span<const CsvRow> rows) {
  static const RE2 extension(R"(\.[A-Za-z]\w*$)");
  const bool is_in_capitals = name == upper(name);
  return std::ranges::any_of(rows, [&](const CsvRow& row) {
    const std::string& value = row.fields.front();
    return is_column_name(value) && !RE2::PartialMatch(value, extension) &&
           (!is_in_capitals || value.front() == upper(value).front());
  });
}

/// The job refers to it, or it is a word that people give to columns.
bool is_meant_as_name(const std::string& name, std::string_view job) {
  static const RE2 usual(
      "(?i)(.*[_. ])?(arch|arg|checkpoint|cmd|colou?r|command|config|data|dataset|dir|env|experiment|file|filename|"
      "folder|id|input|key|label|lang|language|method|mode|model|name|optimizer|param|path|prompt|query|sample|seed|"
      "split|subject|task|text|url|value|variant)s?");
  return RE2::FullMatch(name, usual) || RE2::PartialMatch(job, RE2(R"(\$\{?)" + RE2::QuoteMeta(name) + R"(\b)"));
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  return line;
}

Sheet from_header_on(std::string_view text, const Location& source) {
  return without_title(without_preamble({text, source.at_line(1)}));
}

bool is_column_name(const std::string& text) {
  static const RE2 form(R"([A-Za-z_][\w.\-/ ]*)");
  return RE2::FullMatch(text, form);
}

bool is_index_name(const std::string& name) { return name.empty() || name.starts_with("Unnamed: "); }

void check_lone_column(const std::string& name, const Location& where, std::span<const CsvRow> rows,
                       std::string_view job) {
  static const RE2 common_file(
      R"((?i)\.(wav|flac|mp[34]|png|jpe?g|tiff?|pdf|txt|md|csv|jsonl?|ya?ml|np[yz]|h5|gz|zip)$)");
  const std::string form = form_of_file_name(name);
  const auto is_alike = [&](const CsvRow& row) {
    return row.fields.front() != name && form_of_file_name(row.fields.front()) == form;
  };
  if (RE2::PartialMatch(name, common_file) || std::ranges::any_of(rows, is_alike))
    reject_at(where, "{} looks like a value, but the first line names the column; add a line such as FILE above it",
              quote(name));
  const size_t width = rows.empty() || !has_spaces({name}) ? 0 : figures_in(rows.front().fields.front());
  if (width > 1 &&
      std::ranges::all_of(rows, [&](const CsvRow& row) { return figures_in(row.fields.front()) == width; }))
    reject_at(where,
              "spaces do not separate columns; use commas, as np.savetxt does with delimiter=','. If {} is one column, "
              "write '_' for its spaces",
              quote(name));
  if (could_be_a_value(name, rows) && !is_meant_as_name(name, job)) {
    reject_at(where,
              "{0} could name the column or be its first value; if it is a value, add a line such as NAME above it, "
              "and if it is the name, end its line with a comma",
              quote(name));
  }
}

}  // namespace allot
