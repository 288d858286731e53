#include "cli/input/selectors.h"

#include <re2/re2.h>

#include <set>

#include "cli/output/output.h"
#include "net/url.h"

namespace allot {
namespace {

/// The jobs of one operand: from `first` to `last`, or these tasks of one.
struct Span {
  std::int64_t first = 1;
  std::int64_t last = std::numeric_limits<std::int64_t>::max() - 1;
  std::optional<Reference> named;
};

std::vector<Span> spans_of(Client& client, const Arguments& arguments) {
  static const RE2 jobs_form(R"((\d{1,18})-(\d{1,18}))");
  std::vector<Span> spans;
  for (const std::string& word : split(join(arguments.operands, ","), ",")) {
    Span& span = spans.emplace_back();
    if (!RE2::FullMatch(word, jobs_form, &span.first, &span.last)) {
      if (is_letter(word.front()) && word.substr(0, word.find('.')) != "last")
        reject("{} is not an id; to pick jobs by name, write --name {}", quote(word), shell_quote(printable(word)));
      span.named = resolve(client, word);
      span.first = span.last = static_cast<std::int64_t>(span.named->job);
    }
    if (span.last < span.first) reject("the range {} runs backwards; write {}-{}", quote(word), span.last, span.first);
  }
  // As from `allot cancel "$ID" --mine` with ID unset, which must not mean all.
  if (spans.empty() && !arguments.operands.empty()) parse_reference("");
  return spans.empty() ? std::vector<Span>(1) : spans;
}

bool has_filters(const Arguments& arguments) {
  return std::ranges::any_of(selector_flags(), [&](const Flag& flag) { return arguments.has(flag.name); });
}

/// The server does not count `held` and `blocked` as states, so such jobs are picked here.
bool is_in_any(const JobView& job, const Strings& states) {
  return std::ranges::any_of(states, [&](const std::string& state) {
    return state == name_of(job.state) || (state == "held" && job.held) || (state == "blocked" && job.blocked_by);
  });
}

std::string state_for_server(const std::string& state) {
  return state == "held" || state == "blocked" ? join(unfinished, ",", name_of<State>) : state;
}

void list_span(Client& client, const Arguments& arguments, const Span& span, const std::string& states, bool is_mine,
               const std::function<void(std::span<const Tree>)>& take) {
  for (const auto* flag : {"name", "user", "state"}) {
    if (arguments.has(flag) && arguments.value(flag).empty()) reject("--{} is empty", flag);
  }
  if (arguments.has("mine") && arguments.has("user")) reject("give --mine or --user, not both");
  const Strings wanted = split(arguments.has("state") ? lower(join(arguments.values("state"), ",")) : states, ",");
  const std::string asked = join(wanted, ",", state_for_server);
  const std::string route = fmt::format("jobs?order=oldest&before={}&state={}&name={}&user={}&mine={}", span.last + 1,
                                        url_escaped(asked), url_escaped(arguments.value("name")),
                                        url_escaped(arguments.value("user")), is_mine || arguments.has("mine"));
  const auto take_wanted = [&](std::span<const Tree> jobs) {
    std::vector<Tree> kept;
    std::ranges::copy_if(jobs, std::back_inserter(kept),
                         [&](const Tree& job) { return is_in_any(from_tree<JobView>(job), wanted); });
    take(kept);
  };
  client.get_pages(route, "jobs", "after", asked == join(wanted, ",") ? take : take_wanted,
                   std::to_string(std::max<std::int64_t>(span.first - 1, 0)));
}

}  // namespace

std::vector<Flag> selector_flags() {
  return {{"name", "PATTERN", "Jobs with such a name, as in 'exp-*'"},
          {"user", "NAME", "This account's jobs", 'u'},
          {"state", "STATES", "Jobs that are queued, held, blocked, running, succeeded, failed or cancelled"},
          {"mine", "", "All of your own jobs"}};
}

std::vector<Flag> selector_flags_and(const std::vector<Flag>& others) {
  std::vector<Flag> flags = selector_flags();
  flags.insert(flags.end(), others.begin(), others.end());
  return flags;
}

Reference resolve(Client& client, const std::string& text) {
  constexpr std::string_view last = "last";
  if (text.substr(0, text.find('.')) != last) return parse_reference(text);
  return parse_reference(from_tree<JobView>(client.get("jobs/last")).id + text.substr(last.size()));
}

bool has_selectors(const Arguments& arguments) { return !arguments.operands.empty() || has_filters(arguments); }

void list_selected(Client& client, const Arguments& arguments, const std::function<void(std::span<const Tree>)>& take) {
  for (const Span& span : spans_of(client, arguments)) list_span(client, arguments, span, "", false, take);
}

std::vector<Reference> select(Client& client, const Arguments& arguments, const std::vector<State>& usual,
                              const std::function<bool(const JobView&)>& is_usual) {
  if (!has_selectors(arguments)) reject("say which jobs: give an ID such as 7 or last, or --name, --state or --mine");
  std::vector<Reference> references;
  std::set<Reference> seen;
  const auto add = [&](const Reference& each) {
    if (seen.insert(each).second) references.push_back(each);
  };
  for (const Span& span : spans_of(client, arguments)) {
    if (span.named && !has_filters(arguments)) {
      add(*span.named);
      continue;
    }
    list_span(client, arguments, span, join(usual, ",", name_of<State>), !span.named && !arguments.has("user"),
              [&](std::span<const Tree> jobs) {
                for (const Tree& each : jobs) {
                  const auto job = from_tree<JobView>(each);
                  if (!is_usual || arguments.has("state") || is_usual(job))
                    add(span.named.value_or(parse_reference(job.id)));
                }
              });
  }
  return references;
}

}  // namespace allot
