#include "tickd/schedule/time.hpp"

#include <charconv>

#include <fmt/core.h>

#include "schedule/scanner.hpp"
#include "tickd/error.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;
namespace chrono = std::chrono;

class TimeParser {
 public:
  explicit TimeParser(std::string_view text) : text_(trim(text)), in_(text_) {}

  /// An offset, or the end of a day, can carry a time past the years that can be written.
  WrittenTime parse() {
    const WrittenTime time = read();
    if (time.instant < Instant{}) fail("is before 1970");
    if (time.instant >= chrono::sys_days{10000y / 1 / 1}) fail("is after 9999");
    return time;
  }

 private:
  WrittenTime read() {
    if (text_.find_first_not_of("0123456789.") == std::string_view::npos) {
      return {.instant = unix_time(), .has_offset = true};
    }
    Instant reading = date();
    if (in_.done()) return {.instant = reading};
    if (!in_.take("T") && !in_.take(" ")) fail_unreadable();
    in_.skip_spaces();
    reading += time_of_day();
    in_.skip_spaces();
    if (in_.done()) return {.instant = reading};
    reading -= offset();
    skip_zone_name();
    if (!in_.done()) fail_unreadable();
    return {.instant = reading, .has_offset = true};
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw InvalidValue(fmt::format("{} {}", quote(text_), why));
  }

  [[noreturn]] void fail_unreadable() const {
    fail("is not a time; write it like 2027-03-05T09:30:00Z or 2027-03-05 09:30+01:00");
  }

  int number(std::size_t width, int max) {
    const std::optional<int> value = in_.take_number(width);
    if (!value || *value > max) fail_unreadable();
    return *value;
  }

  Duration fraction_of_second() {
    if (!in_.take(".") && !in_.take(",")) return 0ms;
    Duration fraction{};
    Duration place = 100ms;
    for (const char digit : in_.take_digits()) {
      fraction += (digit - '0') * place;
      place /= 10;
    }
    return fraction;
  }

  Instant unix_time() {
    const std::string_view digits = in_.take_digits();
    std::int64_t count = 0;
    std::from_chars(digits.begin(), digits.end(), count);
    const Duration fraction = fraction_of_second();
    if (!in_.done() || digits.empty()) fail_unreadable();
    if (count >= 1'000'000'000 && count <= 100'000'000'000) return Instant{(count * 1s) + fraction};
    if (count >= 1'000'000'000'000 && count <= 100'000'000'000'000) return Instant{count * 1ms};
    fail("is neither Unix seconds (1e9 to 1e11) nor milliseconds (1e12 to 1e14)");
  }

  chrono::sys_days date() {
    const chrono::year year{number(4, 9999)};
    const bool has_dashes = in_.take("-");
    const chrono::month month{static_cast<unsigned>(number(2, 99))};
    if (in_.take("-") != has_dashes) fail_unreadable();
    const chrono::year_month_day date = year / month / number(2, 99);
    if (!date.ok()) fail("is not a day of the calendar");
    // Year 1 is what an unset time prints as in Go and .NET; it must not run as overdue.
    if (year < 1970y) fail("is before 1970");
    return date;
  }

  /// `HH`, `HH:MM` or `HH:MM:SS`, with or without the colons.
  chrono::seconds clock_reading(int fewest_parts) {
    chrono::seconds reading = number(2, 23) * 1h;
    int parts = 1;
    for (const chrono::seconds place : {60s, 1s}) {
      if (!in_.take(":") && (in_.done() || !is_digit(in_.rest().front()))) break;
      reading += number(2, 59) * place;
      ++parts;
    }
    if (parts < fewest_parts) fail_unreadable();
    has_seconds_ = parts == 3;
    return reading;
  }

  Duration time_of_day() {
    const Duration reading = clock_reading(2);
    return has_seconds_ ? reading + fraction_of_second() : reading;
  }

  chrono::seconds offset() {
    if (in_.take("+")) return clock_reading(1);
    if (in_.take("-")) return -clock_reading(1);
    if ((in_.take("Z") || in_.take("UTC") || in_.take("GMT")) && (in_.done() || in_.rest().front() == '[')) {
      return 0s;
    }
    fail_unreadable();
  }

  /// Java's `[Europe/Paris]` and Go's ` CET m=+0.0012` add nothing to the offset before them.
  void skip_zone_name() {
    if (in_.take("[")) {
      in_.take_while([](char c) { return c != ']'; });
      if (!in_.take("]")) fail_unreadable();
    } else if (in_.take(" ")) {
      const std::string_view name = in_.take_while([](char c) { return c != ' '; });
      if (equal_ignoring_case(name, "AM") || equal_ignoring_case(name, "PM")) fail_unreadable();
      if (in_.take(" m=")) in_.take_while([](char c) { return c != ' '; });
    }
  }

  std::string_view text_;
  Scanner in_;
  bool has_seconds_ = false;
};

}  // namespace

WrittenTime parse_time(std::string_view text) { return TimeParser(text).parse(); }

void append_time(std::string& out, Instant instant) {
  // Digit by digit, because every log line comes through here twice.
  const auto day = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date{day};
  const chrono::hh_mm_ss time{instant - day};
  const std::size_t start = out.size();
  out += "0000-00-00T00:00:00.000Z";
  const auto put = [&](std::size_t last_place, std::int64_t value) {
    for (std::size_t at = start + last_place; value > 0; value /= 10) {
      out[at--] = static_cast<char>('0' + (value % 10));
    }
  };
  put(3, std::min(static_cast<int>(date.year()), 9999));
  put(6, static_cast<unsigned>(date.month()));
  put(9, static_cast<unsigned>(date.day()));
  put(12, time.hours().count());
  put(15, time.minutes().count());
  put(18, time.seconds().count());
  put(22, time.subseconds().count());
}

std::string format_time(Instant instant) {
  std::string text;
  append_time(text, instant);
  return text;
}

}  // namespace tickd
