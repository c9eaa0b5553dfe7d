#include "schedule/cron_calendar.hpp"

#include <bit>

namespace tickd::cron_calendar {
namespace {

namespace chrono = std::chrono;
using Bits = std::uint64_t;

constexpr Bits bit(unsigned position) { return Bits{1} << position; }
constexpr Bits below(unsigned position) { return bit(position) - 1; }
unsigned lowest(Bits bits) { return static_cast<unsigned>(std::countr_zero(bits)); }

/// One month of the calendar. In its sets of days, bit n is day n.
class Month {
 public:
  explicit Month(chrono::year_month month)
      : first_day_(month / 1),
        length_(static_cast<unsigned>((month / chrono::last).day())),
        first_weekday_(chrono::weekday{first_day_}.c_encoding()) {}

  [[nodiscard]] chrono::local_days date(unsigned day) const { return first_day_ + chrono::days{day - 1}; }

  [[nodiscard]] Bits matching_days(const CronFields& fields) const {
    const Bits days = fields.either_day_field ? by_number(fields) | by_weekday(fields)
                                              : by_number(fields) & by_weekday(fields);
    return days & below(length_ + 1);
  }

 private:
  [[nodiscard]] Bits nearest_workday(unsigned day) const {
    if (day < 1 || day > length_) return 0;
    switch ((first_weekday_ + day - 1) % 7) {
      case 6: return bit(day == 1 ? 3 : day - 1);
      case 0: return bit(day == length_ ? day - 2 : day + 1);
      default: return bit(day);
    }
  }

  [[nodiscard]] Bits by_number(const CronFields& fields) const {
    Bits days = fields.days;
    for (Bits left = fields.days_before_last & below(length_); left != 0; left &= left - 1) {
      days |= bit(length_ - lowest(left));
    }
    for (Bits left = fields.workdays_near; left != 0; left &= left - 1) days |= nearest_workday(lowest(left));
    for (Bits left = fields.workdays_before_last & below(length_); left != 0; left &= left - 1) {
      days |= nearest_workday(length_ - lowest(left));
    }
    return days;
  }

  /// Which of days 1 to 7 fall on one of `weekdays`.
  [[nodiscard]] Bits first_week(Bits weekdays) const {
    return (((weekdays | (weekdays << 7U)) >> first_weekday_) & below(7)) << 1U;
  }

  [[nodiscard]] Bits by_weekday(const CronFields& fields) const {
    constexpr Bits kEveryWeek = bit(0) | bit(7) | bit(14) | bit(21) | bit(28);
    Bits days = first_week(fields.weekdays) * kEveryWeek;
    days |= (first_week(fields.last_weekdays) * kEveryWeek) & ~below(length_ - 6);
    for (unsigned shift = 0; (fields.nth_weekdays >> shift) != 0; shift += 7) {
      days |= first_week((fields.nth_weekdays >> shift) & below(7)) << shift;
    }
    return days;
  }

  chrono::local_days first_day_;
  unsigned length_;
  unsigned first_weekday_;
};

struct Reading {
  explicit Reading(chrono::local_seconds time) {
    const auto midnight = chrono::floor<chrono::days>(time);
    const chrono::year_month_day date{midnight};
    const auto seconds = static_cast<unsigned>((time - midnight).count());
    month = date.year() / date.month();
    day = static_cast<unsigned>(date.day());
    hour = seconds / 3600;
    minute = seconds / 60 % 60;
    second = seconds % 60;
  }

  chrono::year_month month{};
  unsigned day = 0;
  unsigned hour = 0;
  unsigned minute = 0;
  unsigned second = 0;
};

bool selects(const CronFields& fields, chrono::year_month month) {
  return (fields.months & bit(static_cast<unsigned>(month.month()))) != 0 &&
         fields.has_year(static_cast<int>(month.year()));
}

/// The first month after `month` that the month field selects.
chrono::year_month following(const CronFields& fields, chrono::year_month month) {
  const Bits later = fields.months & ~below(static_cast<unsigned>(month.month()) + 1);
  return later != 0 ? month.year() / chrono::month{lowest(later)}
                    : (month.year() + chrono::years{1}) / chrono::month{lowest(fields.months)};
}

/// The earliest time of day with a value from each set.
chrono::seconds earliest(Bits hours, Bits minutes, Bits seconds) {
  return chrono::seconds{(lowest(hours) * 3600) + (lowest(minutes) * 60) + lowest(seconds)};
}

std::optional<chrono::seconds> first_time_from(const CronFields& fields, const Reading& from) {
  if ((fields.hours & bit(from.hour)) != 0) {
    const Bits seconds = fields.seconds & ~below(from.second);
    if ((fields.minutes & bit(from.minute)) != 0 && seconds != 0) {
      return earliest(bit(from.hour), bit(from.minute), seconds);
    }
    const Bits minutes = fields.minutes & ~below(from.minute + 1);
    if (minutes != 0) return earliest(bit(from.hour), minutes, fields.seconds);
  }
  const Bits hours = fields.hours & ~below(from.hour + 1);
  if (hours == 0) return std::nullopt;
  return earliest(hours, fields.minutes, fields.seconds);
}

std::int64_t size(Bits bits) { return std::popcount(bits); }

std::int64_t matches_a_day(const CronFields& fields) {
  return size(fields.hours) * size(fields.minutes) * size(fields.seconds);
}

/// The matches from the start of `to`'s month up to, but not at, `to`.
std::int64_t matches_in_month_before(const CronFields& fields, const Reading& to) {
  if (!selects(fields, to.month)) return 0;
  const Bits days = Month(to.month).matching_days(fields);
  std::int64_t count = size(days & below(to.day)) * matches_a_day(fields);
  if ((days & bit(to.day)) == 0) return count;
  count += size(fields.hours & below(to.hour)) * size(fields.minutes) * size(fields.seconds);
  if ((fields.hours & bit(to.hour)) == 0) return count;
  count += size(fields.minutes & below(to.minute)) * size(fields.seconds);
  if ((fields.minutes & bit(to.minute)) == 0) return count;
  return count + size(fields.seconds & below(to.second));
}

}  // namespace

std::optional<chrono::local_seconds> first_match(const CronFields& fields, chrono::local_seconds from) {
  const Reading start(from);
  const chrono::seconds first_time = earliest(fields.hours, fields.minutes, fields.seconds);
  if (selects(fields, start.month)) {
    const Month month(start.month);
    const Bits days = month.matching_days(fields);
    if ((days & bit(start.day)) != 0) {
      if (const auto time = first_time_from(fields, start)) return month.date(start.day) + *time;
    }
    const Bits later_days = days & ~below(start.day + 1);
    if (later_days != 0) return month.date(lowest(later_days)) + first_time;
  }
  // Each month comes with each length and first weekday within 40 years; what has not matched by then never
  // will.
  const chrono::year last_year =
      fields.years ? chrono::year{CronFields::kLastYear} : start.month.year() + chrono::years{40};
  for (auto next = following(fields, start.month); next.year() <= last_year; next = following(fields, next)) {
    if (!selects(fields, next)) continue;
    const Month month(next);
    if (const Bits days = month.matching_days(fields); days != 0)
      return month.date(lowest(days)) + first_time;
  }
  return std::nullopt;
}

std::int64_t count_matches(const CronFields& fields, chrono::local_seconds from, chrono::local_seconds to) {
  if (to <= from) return 0;
  const Reading first(from);
  const Reading last(to);
  std::int64_t days = 0;
  for (auto month = first.month; month < last.month; month = following(fields, month)) {
    if (selects(fields, month)) days += size(Month(month).matching_days(fields));
  }
  return (days * matches_a_day(fields)) - matches_in_month_before(fields, first) +
         matches_in_month_before(fields, last);
}

}  // namespace tickd::cron_calendar
