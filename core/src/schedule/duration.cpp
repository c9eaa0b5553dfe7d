#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "schedule/scanner.hpp"
#include "tickd/error.hpp"
#include "tickd/schedule/time.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;
using Fractional = std::chrono::duration<double, std::milli>;

constexpr Duration kLongest = std::chrono::years{100};

struct Unit {
  Duration length;
  std::array<std::string_view, 5> names;
};

constexpr std::array<Unit, 6> kUnits{{
    {.length = 168h, .names = {"w", "wk", "wks", "week", "weeks"}},
    {.length = 24h, .names = {"d", "day", "days"}},
    {.length = 1h, .names = {"h", "hr", "hrs", "hour", "hours"}},
    {.length = 1min, .names = {"m", "min", "mins", "minute", "minutes"}},
    {.length = 1s, .names = {"s", "sec", "secs", "second", "seconds"}},
    {.length = 1ms, .names = {"ms", "msec", "millis", "millisecond", "milliseconds"}},
}};

class DurationParser {
 public:
  explicit DurationParser(std::string_view text) : text_(trim(text)), in_(text_) {}

  Duration parse() {
    if (text_.starts_with('-')) fail("is negative");
    const Fractional total = in_.take("P") ? iso_terms() : terms();
    if (total > kLongest) fail("is longer than 100 years");
    if (total > 0ms && total < 1ms) fail("is shorter than 1ms");
    return Duration{std::llround(total.count())};
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    throw InvalidValue(fmt::format("{} {}", quote(text_), why));
  }

  [[noreturn]] void fail_unreadable() const {
    fail("is not a duration; write it like 90s, 5m, 1h30m, 2 hours, PT5M or 0:05:00");
  }

  double number() {
    const std::string_view digits = in_.take_while([](char c) { return is_digit(c) || c == '.'; });
    double value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end()) fail_unreadable();
    return value;
  }

  [[nodiscard]] Duration unit(std::string_view name) const {
    if (name.empty()) fail("needs a unit: ms, s, m, h or d");
    const std::string lower = lowercase(name);
    for (const Unit& unit : kUnits) {
      if (std::ranges::find(unit.names, lower) != unit.names.end()) return unit.length;
    }
    if (lower.starts_with("mo") || lower.starts_with('y')) {
      fail("has no fixed length; count in days, or use cron for months and years");
    }
    fail_unreadable();
  }

  /// The `:MM:SS` that follows the hours.
  Fractional minutes_and_seconds() {
    const std::optional<int> minutes = in_.take_number(2);
    if (minutes && in_.done()) fail("could be hours or minutes; write H:MM:SS, or use units");
    if (!minutes || !in_.take(":")) fail_unreadable();
    const double seconds = number();
    if (*minutes >= 60 || seconds >= 60 || !in_.done()) fail_unreadable();
    return (*minutes * 1min) + (seconds * 1s);
  }

  Fractional terms() {
    Fractional total{};
    while (true) {
      const double amount = number();
      if (in_.take(":")) return total + (amount * 1h) + minutes_and_seconds();
      in_.skip_spaces();
      const std::string_view name = in_.take_letters();
      if (name.empty() && !in_.done()) fail_unreadable();
      if (name == "M" && total == 0ms) fail("could be minutes or months; write m for minutes");
      total += amount * unit(name);
      if (in_.done()) return total;
      in_.take(",");
      in_.skip_spaces();
      in_.take("and ");
    }
  }

  Fractional iso_terms() {
    Fractional total{};
    bool in_time_part = false;
    while (true) {
      in_time_part = in_time_part || in_.take("T");
      const double amount = number();
      if (!in_time_part && in_.take("D")) {
        total += amount * 24h;
      } else {
        const std::string_view name = in_.take_letters();
        total += amount * unit(!in_time_part && equal_ignoring_case(name, "M") ? "months" : name);
      }
      if (in_.done()) return total;
    }
  }

  std::string_view text_;
  Scanner in_;
};

}  // namespace

Duration parse_duration(std::string_view text) { return DurationParser(text).parse(); }

Duration parse_period(std::string_view text) {
  const Duration period = parse_duration(text);
  if (period == 0ms) throw InvalidValue(fmt::format("{} must be longer than zero", quote(trim(text))));
  return period;
}

std::string format_duration(Duration duration) {
  if (duration == 0ms) return "0s";
  std::string text = duration < 0ms ? "-" : "";
  duration = std::chrono::abs(duration);
  for (const Unit& unit : std::span(kUnits).subspan(1)) {
    if (duration < unit.length) continue;
    text += std::to_string(duration / unit.length);
    text += unit.names.front();
    duration %= unit.length;
  }
  return text;
}

}  // namespace tickd
