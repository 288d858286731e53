#include <list>

#include "cli/commands/table.h"
#include "cli/input/selectors.h"
#include "cli/output/log_printer.h"
#include "cli/output/output.h"

namespace allot {
namespace {

constexpr Duration look_again = std::chrono::milliseconds(100);

std::optional<std::int64_t> number_in(const Arguments& arguments, const std::string& flag, std::int64_t least) {
  if (!arguments.has(flag)) return std::nullopt;
  return located(Location::in("--" + flag),
                 [&] { return parse_integer(arguments.value(flag), least, std::numeric_limits<int>::max()); });
}

/// Reads the logs of one job or some of its tasks, from where it last stopped.
class LogReader {
 public:
  LogReader(Client& client, LogPrinter& printer, const Arguments& arguments, const Reference& reference,
            bool has_company)
      : client_(client),
        printer_(printer),
        reference_(reference),
        has_company_(has_company),
        only_attempt_(number_in(arguments, "attempt", 1)),
        tail_(number_in(arguments, "tail", 0)) {
    if (arguments.has("stdout") != arguments.has("stderr")) channel_ = arguments.has("stdout") ? "out" : "err";
  }

  /// Returns the status from before it read, so all that was written before an end has been printed.
  JobStatus read(Duration patience) {
    JobStatus status = client_.status(reference_, patience);
    has_company_ = has_company_ || status.tasks.total() > 1;
    std::erase_if(open_, [&](Cursor& cursor) { return catch_up(cursor); });
    find_new_attempts();
    tail_.reset();  // What starts from now on is followed whole.
    return status;
  }

  [[nodiscard]] bool has_found_any() const { return last_seen_ != AttemptId{}; }

 private:
  struct Cursor {
    LogSource source;
    std::string position = "0";
  };

  void find_new_attempts() {
    while (true) {
      const auto page = from_tree<AttemptPage>(client_.get(
          fmt::format("{}/attempts?after={}", route_to(reference_), static_cast<std::int64_t>(last_seen_))));
      if (page.attempts.empty()) return;
      for (const AttemptView& attempt : page.attempts) {
        last_seen_ = attempt.id;
        if (only_attempt_.value_or(attempt.attempt) != attempt.attempt) continue;
        Cursor cursor{{{reference_.job, attempt.task}, attempt.id, attempt.attempt}};
        if (tail_) print_tail(cursor, *tail_);
        if (!catch_up(cursor)) open_.push_back(std::move(cursor));
      }
    }
  }

  HttpMessage fetch(const Cursor& cursor, const std::string& where) {
    return client_.fetch(fmt::format("{}/attempts/{}/log?channel={}&{}", route_to({reference_.job}),
                                     static_cast<std::int64_t>(cursor.source.id), channel_, where));
  }

  /// It goes further back until it has enough lines, so a long log costs no more than a short one.
  void print_tail(Cursor& cursor, size_t lines) {
    for (Bytes size = 65536;; size *= 8) {
      HttpMessage excerpt = fetch(cursor, fmt::format("tail={}", size));
      const bool is_whole = excerpt.header("allot-first") == "0";
      std::string text = excerpt.body;
      bool has_enough = is_whole;
      for (size_t kept = 0; excerpt.header("allot-more") == "true"; text += excerpt.body) {
        excerpt = fetch(cursor, "from=" + excerpt.header("allot-next"));
        if (text.size() < 2 * kept) continue;  // Or a very long line would be searched again for each excerpt.
        const size_t surplus = text.size() - last_lines(text, lines + 1).size();
        has_enough = has_enough || surplus > 0;
        kept = text.erase(0, surplus).size();
      }
      if (!has_enough && last_lines(text, lines).size() == text.size()) continue;
      cursor.position = excerpt.header("allot-next");
      return printer_.print(cursor.source, last_lines(text, lines), !has_company_);
    }
  }

  /// Whether the attempt has ended.
  bool catch_up(Cursor& cursor) {
    while (true) {
      const HttpMessage excerpt = fetch(cursor, "from=" + cursor.position);
      printer_.print(cursor.source, excerpt.body, !has_company_);
      cursor.position = excerpt.header("allot-next");
      if (excerpt.header("allot-more") == "true") continue;
      const bool has_ended = excerpt.header("allot-ended") == "true";
      if (has_ended) printer_.end(cursor.source);
      return has_ended;
    }
  }

  Client& client_;
  LogPrinter& printer_;
  Reference reference_;
  bool has_company_;
  std::optional<std::int64_t> only_attempt_;
  std::optional<std::int64_t> tail_;
  std::string channel_;
  std::vector<Cursor> open_;
  AttemptId last_seen_{};
};

int show_logs(const Arguments& arguments) {
  using enum LogPrinter::Style;
  const bool follows = arguments.has("follow");
  Client client;
  LogPrinter printer(arguments.json() ? json : arguments.has("label") ? labels : headings);
  const std::vector<Reference> references = select(client, arguments);
  if (references.empty()) fail("none of your jobs matches; 'allot jobs' lists them");
  std::list<LogReader> readers;
  for (const Reference& each : references)
    readers.emplace_back(client, printer, arguments, each, references.size() > 1);
  if (follows) client.post("server/resume");
  for (Duration patience{}; !readers.empty(); patience = look_again) {
    readers.remove_if([&](LogReader& reader) {
      const JobStatus status = reader.read(std::exchange(patience, {}));
      if (status.blocked_by)
        tell("{} cannot go on: {}", status.id, status.reason);
      else if (!follows && !reader.has_found_any() && status.state == State::queued)
        tell("{} has not started yet", status.id);
      return !follows || has_ended(status.state) || status.blocked_by;
    });
  }
  printer.finish();
  return exit_yes;
}

}  // namespace

Command logs_command() {
  return {
      .name = "logs",
      .summary = "Print what jobs or tasks wrote",
      .details =
          std::string(
              "Output and errors both go to standard output. Headings for tasks and attempts go to standard error.\n") +
          selector_help,
      .operands = selector_operands(),
      .flags = selector_flags_and({{"follow", "", "Go on until it has ended", 'f'},
                                   {"tail", "N", "Only the last N lines of each task", 'n'},
                                   {"label", "", "Begin each line with its task or rank", 'l'},
                                   {"stdout", "", "Only what it wrote to standard output"},
                                   {"stderr", "", "Only what it wrote to standard error"},
                                   {"attempt", "N", "Only this attempt, counted from 1"}}),
      .run = show_logs};
}

}  // namespace allot
