#include "simulate/page.h"

#include <algorithm>

namespace allot {
namespace {

constexpr size_t columns = 240;
constexpr double chart_height = 80;

constexpr auto head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><title>allot simulate</title>
<style>
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #8884 }
th { font-size: .75rem } td:first-child, th:first-child { text-align: left }
section { display: grid; grid-template-columns: 1fr 1fr; gap: 0 2rem } h2 { grid-column: 1 / 3; margin: 1.5rem 0 .3rem; font-size: 1.1rem }
figure { margin: 0 } figcaption, .axis { font-size: .8rem; opacity: .8 } .axis { display: flex; justify-content: space-between }
svg { width: 100%; height: 7rem; background: #8881 }
.own { fill: #3b7dd8 } .borrowed { fill: #e39b2d } .waiting { fill: #c4554d }
line { stroke: currentColor; stroke-dasharray: 4 3; vector-effect: non-scaling-stroke }
</style>
<h1>A replay, by tenant</h1>
)";

std::string as_html(const std::string& text) {
  return replace_all(replace_all(replace_all(printable(text), "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string label_of(const TenantSummary& tenant) { return tenant.name.empty() ? "(no tenant)" : tenant.name; }

/// The mean of an amount in each of equal parts of the span.
class Series {
 public:
  explicit Series(Duration span) : width_(static_cast<double>(std::max(span, Duration{1}).count()) / columns) {}

  void add(Duration from, Duration to, double amount) {
    const double first = static_cast<double>(from.count()) / width_;
    const double last = static_cast<double>(to.count()) / width_;
    for (auto i = static_cast<size_t>(first); i < columns && static_cast<double>(i) < last; ++i)
      means_.at(i) += amount * (std::min(last, static_cast<double>(i + 1)) - std::max(first, static_cast<double>(i)));
  }

  [[nodiscard]] double peak() const { return std::ranges::max(means_); }

  [[nodiscard]] std::string area(std::string_view style, double top) const {
    std::string path = fmt::format("M0 {}", chart_height);
    for (const double mean : means_) path += fmt::format("V{:.1f}h1", chart_height * (1 - mean / top));
    return fmt::format(R"(<path class="{}" d="{}V{}z"/>)", style, path, chart_height);
  }

 private:
  double width_;
  std::array<double, columns> means_{};
};

std::string figure(const std::string& caption, const std::string& shapes, Duration span) {
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg role="img" aria-label="{0}" viewBox="0 0 {1} {2}" preserveAspectRatio="none">{3}</svg>)"
      R"(<div class="axis"><span>0</span><span>{4}</span></div></figure>)",
      caption, columns, chart_height, shapes, format_duration(span));
}

std::string charts_of(const TenantSummary& tenant, const Summary& summary, const std::vector<JobFate>& fates) {
  constexpr double headroom = 1.05;
  Series own(summary.span);
  Series all(summary.span);
  Series waiting(summary.span);
  for (size_t i = 0; i < fates.size(); ++i) {
    const JobSummary& job = summary.jobs[i];
    if (job.tenant != tenant.name) continue;
    if (job.wait) waiting.add(job.arrival, job.arrival + *job.wait, 1);
    for (const JobFate::Run& run : fates[i].runs) {
      all.add(run.from, run.to, static_cast<double>(run.devices) / one_whole);
      if (!run.borrowed) own.add(run.from, run.to, static_cast<double>(run.devices) / one_whole);
    }
  }
  const auto owned = static_cast<double>(tenant.devices);
  const double top = std::max({all.peak(), owned, 1.0}) * headroom;
  const std::string level =
      fmt::format(R"(<line x2="{0}" y1="{1:.1f}" y2="{1:.1f}"/>)", columns, chart_height * (1 - owned / top));
  return fmt::format(
      "<section><h2>{}</h2>{}{}</section>\n", as_html(label_of(tenant)),
      figure(fmt::format("Devices in use, up to {:.0f}; orange began as borrowed, and the line is its {}", all.peak(),
                         tenant.devices),
             all.area("borrowed", top) + own.area("own", top) + level, summary.span),
      figure(fmt::format("Jobs waiting, up to {:.0f}", waiting.peak()),
             waiting.area("waiting", std::max(waiting.peak(), 1.0) * headroom), summary.span));
}

Strings row_of(std::string label, const TenantSummary& each) {
  const auto unless_none = [](size_t count) { return count == 0 ? "" : std::to_string(count); };
  return {std::move(label),
          std::to_string(each.devices),
          std::to_string(each.jobs),
          format_duration(each.mean_wait),
          format_duration(each.p95_wait),
          format_duration(each.max_wait),
          each.utilisation ? fmt::format("{:.1f}%", static_cast<double>(each.utilisation->value) / 10) : "",
          std::to_string(each.evictions),
          unless_none(each.never_started)};
}

}  // namespace

std::vector<Strings> tabulate(const Summary& summary) {
  std::vector<Strings> rows{{"TENANT", "DEVICES", "JOBS", "MEAN WAIT", "95% WAIT", "LONGEST", "UTILISATION",
                             "EVICTIONS", summary.total.never_started > 0 ? "NEVER STARTED" : ""}};
  for (const TenantSummary& tenant : summary.tenants) rows.push_back(row_of(label_of(tenant), tenant));
  rows.push_back(row_of("(all)", summary.total));
  return rows;
}

std::string write_page(const Summary& summary, const std::vector<JobFate>& fates) {
  std::string page = std::string(head) + "<table>\n";
  const std::vector<Strings> rows = tabulate(summary);
  for (const Strings& row : rows) {
    const auto cell = [&](const std::string& text) {
      return fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", as_html(text));
    };
    page += "<tr>" + join(row, "", cell) + "</tr>\n";
  }
  page += "</table>\n";
  for (const TenantSummary& tenant : summary.tenants) page += charts_of(tenant, summary, fates);
  return page + "</html>\n";
}

}  // namespace allot
