// Says a cron schedule in English. It works from the parsed fields, so it shows what tickd understood.

#include <array>
#include <bit>
#include <functional>
#include <vector>

#include <fmt/core.h>

#include "tickd/schedule/cron.hpp"

namespace tickd {
namespace {

using Values = std::vector<int>;
using Phrases = std::vector<std::string>;
using Namer = std::function<std::string(int)>;

Values values_of(std::uint64_t bits) {
  Values values;
  values.reserve(static_cast<std::size_t>(std::popcount(bits)));
  for (; bits != 0; bits &= bits - 1) values.push_back(std::countr_zero(bits));
  return values;
}

std::string number(int value) { return std::to_string(value); }

std::string weekday_name(int day) {
  static constexpr std::array kNames{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                     "Thursday", "Friday", "Saturday"};
  return kNames.at(static_cast<std::size_t>(day));
}

std::string month_name(int month) {
  static constexpr std::array kNames{"January", "February", "March",     "April",   "May",      "June",
                                     "July",    "August",   "September", "October", "November", "December"};
  return kNames.at(static_cast<std::size_t>(month - 1));
}

std::string join_with_and(const Phrases& phrases) {
  std::string text;
  for (std::size_t i = 0; i < phrases.size(); ++i) {
    if (i > 0) text += i + 1 == phrases.size() ? " and " : ", ";
    text += phrases[i];
  }
  return text;
}

/// As "1, 3 and 5 to 9".
std::string list(const Values& values, const Namer& name = number) {
  Phrases phrases;
  for (std::size_t first = 0; first < values.size();) {
    std::size_t last = first;
    while (last + 1 < values.size() && values[last + 1] == values[last] + 1) ++last;
    if (last - first < 2) last = first;
    phrases.push_back(name(values[first]) + (last == first ? "" : " to " + name(values[last])));
    first = last + 1;
  }
  return join_with_and(phrases);
}

std::string counted_list(std::string_view unit, const Values& values) {
  return fmt::format("{}{} {}", unit, values.size() == 1 ? "" : "s", list(values));
}

/// "every 5 minutes", if the values start at 0 and split their `cycle` evenly.
std::optional<std::string> every(std::string_view unit, const Values& values, int cycle) {
  const int count = static_cast<int>(values.size());
  if (count < 2 || cycle % count != 0) return std::nullopt;
  const int step = cycle / count;
  for (int expected = 0; const int value : values) {
    if (value != expected) return std::nullopt;
    expected += step;
  }
  return step == 1 ? fmt::format("every {}", unit) : fmt::format("every {} {}s", step, unit);
}

std::string clock_times(const Values& hours, const Values& minutes, int second) {
  Phrases times;
  for (const int hour : hours) {
    for (const int minute : minutes) {
      times.push_back(fmt::format("{:02}:{:02}", hour, minute) +
                      (second == 0 ? "" : fmt::format(":{:02}", second)));
    }
  }
  return "at " + join_with_and(times);
}

/// From the smallest unit up, as "every 15 minutes during hours 9 to 17".
std::string repeating_times(const Values& hours, const Values& minutes, const Values& seconds) {
  struct Level {
    std::string_view unit;
    const Values& values;
    int cycle;
  };
  std::string text;
  bool repeats = false;  // The text so far says "every ...", so a full larger unit goes without saying.
  for (const auto& [unit, values, cycle] :
       {Level{"second", seconds, 60}, Level{"minute", minutes, 60}, Level{"hour", hours, 24}}) {
    const bool full = std::ssize(values) == cycle;
    if ((text.empty() && values == Values{0}) || (repeats && full)) continue;
    const std::optional<std::string> regular = every(unit, values, cycle);
    if (text.empty()) {
      text = regular.value_or((unit == "hour" ? "at the start of " : "at ") + counted_list(unit, values));
    } else {
      text += (repeats ? " during " : " of ") + (full ? *regular : counted_list(unit, values));
    }
    repeats = regular && (full || text == *regular);
  }
  return text;
}

std::string before_last_day(int days) {
  if (days == 0) return "the last day";
  return fmt::format("{} day{} before the last day", days, days == 1 ? "" : "s");
}

std::string days_of_month(const CronFields& fields) {
  const Values days = values_of(fields.days);
  if (days.size() == 31) return "";
  Phrases phrases;
  if (!days.empty()) phrases.push_back(counted_list("day", days));
  for (const int n : values_of(fields.days_before_last)) phrases.push_back(before_last_day(n));
  for (const int n : values_of(fields.workdays_near))
    phrases.push_back("the weekday nearest day " + number(n));
  for (const int n : values_of(fields.workdays_before_last)) {
    phrases.push_back(n == 0 ? "the last weekday" : "the weekday nearest " + before_last_day(n));
  }
  return join_with_and(phrases) + " of the month";
}

std::string days_of_week(const CronFields& fields) {
  static constexpr std::array kOrdinals{"first", "second", "third", "fourth", "fifth"};
  const Values weekdays = values_of(fields.weekdays);
  if (weekdays.size() == 7) return "";
  Phrases phrases;
  if (!weekdays.empty()) phrases.push_back(list(weekdays, weekday_name));
  for (const int n : values_of(fields.nth_weekdays)) {
    phrases.push_back(
        fmt::format("the {} {}", kOrdinals.at(static_cast<std::size_t>(n / 7)), weekday_name(n % 7)));
  }
  for (const int day : values_of(fields.last_weekdays)) phrases.push_back("the last " + weekday_name(day));
  const bool counts_in_month = fields.nth_weekdays != 0 || fields.last_weekdays != 0;
  return join_with_and(phrases) + (counts_in_month ? " of the month" : "");
}

/// Empty for every day.
std::string days(const CronFields& fields) {
  const std::string by_number = days_of_month(fields);
  const std::string by_weekday = days_of_week(fields);
  if (!by_number.empty() && !by_weekday.empty()) {
    return fmt::format(" on {}, {} {}", by_number, fields.either_day_field ? "and also on" : "only if it is",
                       by_weekday);
  }
  if (fields.either_day_field || (by_number.empty() && by_weekday.empty())) return "";
  return " on " + by_number + by_weekday;
}

}  // namespace

std::string Cron::describe() const {
  constexpr std::size_t kMostClockTimes = 6;
  const Values hours = values_of(fields_.hours);
  const Values minutes = values_of(fields_.minutes);
  const Values seconds = values_of(fields_.seconds);
  const bool few_times = seconds.size() == 1 && hours.size() * minutes.size() <= kMostClockTimes;
  std::string text =
      few_times ? clock_times(hours, minutes, seconds.front()) : repeating_times(hours, minutes, seconds);

  const std::string on_days = days(fields_);
  text += on_days.empty() && few_times ? " every day" : on_days;
  if (const Values months = values_of(fields_.months); months.size() < 12)
    text += " in " + list(months, month_name);
  if (fields_.years) {
    Values years;
    for (int year = CronFields::kFirstYear; year <= CronFields::kLastYear; ++year) {
      if (fields_.has_year(year)) years.push_back(year);
    }
    text += " in " + list(years);
  }
  return text;
}

}  // namespace tickd
