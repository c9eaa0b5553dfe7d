// Lays the plain calendar's matches over a zone: the daylight-saving rule is here.

#include "tickd/schedule/cron.hpp"

#include <algorithm>

#include "schedule/cron_calendar.hpp"
#include "tickd/stable_hash.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;
using std::chrono::local_seconds;
using std::chrono::sys_seconds;

local_seconds reading_at(sys_seconds time, std::chrono::seconds offset) {
  return local_seconds{time.time_since_epoch() + offset};
}

sys_seconds first_second_after(Instant time) { return std::chrono::floor<std::chrono::seconds>(time) + 1s; }

/// Whether a fixed-time job fires at `time` because the clocks have just jumped over one of its times.
bool fires_for_gap(const CronFields& fields, const Zone::Period& period, sys_seconds time) {
  return fields.fixed_time && time == period.begin &&
         cron_calendar::count_matches(fields, reading_at(time, period.previous_offset),
                                      reading_at(time, period.offset)) > 0;
}

/// The first reading from `time` on that may fire. A fixed-time job sits out the second pass of a repeat.
local_seconds first_reading(const CronFields& fields, const Zone::Period& period, sys_seconds time) {
  const local_seconds reading = reading_at(time, period.offset);
  return fields.fixed_time ? std::max(reading, reading_at(period.begin, period.previous_offset)) : reading;
}

}  // namespace

bool CronFields::has_year(int year) const {
  if (!years) return true;
  if (year < kFirstYear || year > kLastYear) return false;
  const auto position = static_cast<unsigned>(year - kFirstYear);
  return (((*years)[position / 64] >> (position % 64)) & 1U) != 0;
}

std::optional<Instant> Cron::next_after(Instant time, Zone zone) const {
  constexpr sys_seconds kEnd = std::chrono::sys_days{std::chrono::year{Zone::kEndYear} / 1 / 1};
  for (sys_seconds from = first_second_after(time); from < kEnd;) {
    const Zone::Period period = zone.period_at(from);
    if (fires_for_gap(fields_, period, from)) return from;
    const auto match = cron_calendar::first_match(fields_, first_reading(fields_, period, from));
    if (match && *match < reading_at(std::min(period.end, kEnd), period.offset)) {
      return sys_seconds{match->time_since_epoch() - period.offset};
    }
    // With no match ahead, only clocks about to go back can still bring one.
    if (!match && period.end - from > 24h) break;
    from = period.end;
  }
  return std::nullopt;
}

std::int64_t Cron::count_between(Instant after, Instant until, Zone zone) const {
  const sys_seconds end = first_second_after(until);
  std::int64_t count = 0;
  for (sys_seconds from = first_second_after(after); from < end;) {
    const Zone::Period period = zone.period_at(from);
    if (fires_for_gap(fields_, period, from)) {
      ++count;
      from += 1s;
    }
    count += cron_calendar::count_matches(fields_, first_reading(fields_, period, from),
                                          reading_at(std::min(period.end, end), period.offset));
    from = period.end;
  }
  return count;
}

std::uint64_t Cron::fingerprint() const {
  const CronFields& f = fields_;
  StableHash hash;
  hash.add(f.seconds).add(f.minutes).add(f.hours).add(f.months);
  hash.add(f.days).add(f.days_before_last).add(f.workdays_near).add(f.workdays_before_last);
  hash.add(f.weekdays).add(f.last_weekdays).add(f.nth_weekdays);
  hash.add((f.either_day_field ? 2U : 0U) + (f.fixed_time ? 1U : 0U));
  if (f.years) {
    for (const std::uint64_t word : *f.years) hash.add(word);
  }
  return hash.value();
}

}  // namespace tickd
