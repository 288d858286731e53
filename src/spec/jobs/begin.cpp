#include "spec/jobs/begin.h"

#include <re2/re2.h>

#include "model/error.h"

namespace allot {

Begin parse_begin(const std::string& text) {
  using namespace std::chrono;
  static const RE2 delay(R"((?:now)?\+?(\d[\d.a-z]*)?)");
  static const RE2 instant(
      R"((\d{4})-(\d\d)-(\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?(?:Z|([+-])(\d\d):?(\d\d)))");
  if (std::string length; !text.empty() && RE2::FullMatch(text, delay, &length))
    return {.delay = length.empty() ? Duration{} : parse_duration(length)};

  std::array<std::string, 9> parts;
  auto& [years_text, month_text, day_text, hour, minute, second, sign, zone_hours, zone_minutes] = parts;
  const bool is_written_well = RE2::FullMatch(text, instant, &years_text, &month_text, &day_text, &hour, &minute,
                                              &second, &sign, &zone_hours, &zone_minutes);
  const auto number = [](const std::string& part) { return static_cast<int>(leading_number(part).value_or(0)); };
  const year_month_day date = year(number(years_text)) / number(month_text) / number(day_text);
  if (!is_written_well || !date.ok())
    reject(
        "{} is not a time to begin; write 2h, or a date such as 2027-01-05T09:00Z. The command line also takes 18:00",
        quote(text));
  const minutes offset = (hours(number(zone_hours)) + minutes(number(zone_minutes))) * (sign == "-" ? -1 : 1);
  return {.at = sys_days(date) + hours(number(hour)) + minutes(number(minute)) + seconds(number(second)) - offset};
}

}  // namespace allot
