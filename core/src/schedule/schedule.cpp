#include "tickd/schedule/schedule.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "tickd/stable_hash.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

std::uint64_t bits(Duration duration) { return static_cast<std::uint64_t>(duration.count()); }

}  // namespace

std::uint64_t Schedule::fingerprint() const {
  StableHash hash;
  if (const auto* once = as<Once>()) return hash.add("once").add(bits(once->at.time_since_epoch())).value();
  if (const auto* cron = as<Cron>())
    hash.add(cron->fingerprint()).add(zone.is_utc() ? "" : std::string_view(zone.name()));
  if (const auto* interval = as<Interval>()) hash.add("rate").add(bits(interval->period));
  if (const auto* fixed = as<FixedDelay>()) hash.add("delay").add(bits(fixed->delay));
  if (as<Reboot>() != nullptr) hash.add("reboot");
  if (const auto* after = as<After>()) hash.add("after").add(after->task);
  for (const auto& bound : {start_at, end_at})
    hash.add(bits(bound.value_or(Instant::min()).time_since_epoch()));
  return hash.value();
}

std::string Schedule::describe() const {
  if (const auto* cron = as<Cron>()) return fmt::format("{} ({})", cron->describe(), zone.name());
  if (const auto* interval = as<Interval>()) return "every " + format_duration(interval->period);
  if (const auto* fixed = as<FixedDelay>()) return format_duration(fixed->delay) + " after each run";
  if (const auto* once = as<Once>()) return "once at " + format_time(once->at);
  if (const auto* after = as<After>()) return fmt::format("whenever {} succeeds", after->task);
  return as<Reboot>() != nullptr ? "at each boot" : "only on request";
}

Instant Slots::not_before_start(Instant after) const {
  return schedule_.start_at ? std::max(after, *schedule_.start_at - 1ms) : after;
}

std::optional<Duration> Slots::period() const {
  if (const auto* interval = schedule_.as<Schedule::Interval>()) return interval->period;
  if (const auto* fixed = schedule_.as<Schedule::FixedDelay>()) return fixed->delay;
  return std::nullopt;
}

/// Rounds down, before the anchor too.
std::int64_t Slots::periods_until(Instant time, Duration period) const {
  const Duration span = time - anchor_;
  return (span / period) - (span % period < 0ms ? 1 : 0);
}

std::optional<Instant> Slots::next_after(Instant time) const {
  time = not_before_start(time);
  std::optional<Instant> next;
  if (const auto* cron = schedule_.as<Cron>()) {
    next = cron->next_after(time, schedule_.zone);
  } else if (const std::optional<Duration> step = period()) {
    next = anchor_ + ((periods_until(time, *step) + 1) * *step);
  } else if (const auto* once = schedule_.as<Schedule::Once>(); once != nullptr && once->at > time) {
    next = once->at;
  }
  return next && schedule_.allows(*next) ? next : std::nullopt;
}

std::int64_t Slots::count_between(Instant after, Instant until) const {
  after = not_before_start(after);
  until = std::min(until, schedule_.end_at.value_or(until));
  if (until <= after) return 0;
  if (const auto* cron = schedule_.as<Cron>()) return cron->count_between(after, until, schedule_.zone);
  if (const auto step = period()) return periods_until(until, *step) - periods_until(after, *step);
  return next_after(after).value_or(Instant::max()) <= until ? 1 : 0;
}

Instant Slots::nth_between(Instant after, Instant until, std::int64_t n) const {
  if (const auto step = period()) return next_after(after).value() + ((n - 1) * *step);
  // Halving the span keeps this quick after years of slots a second apart.
  while (n > 1) {
    const Instant middle = after + ((until - after) / 2);
    if (const std::int64_t count = count_between(after, middle); count < n) {
      after = middle;
      n -= count;
    } else {
      until = middle;
    }
  }
  return next_after(after).value();
}

}  // namespace tickd
