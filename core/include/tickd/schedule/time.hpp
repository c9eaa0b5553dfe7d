#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace tickd {

/// Schedules count in milliseconds.
using Duration = std::chrono::milliseconds;
using Instant = std::chrono::sys_time<Duration>;

inline Instant current_instant() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

/// Reads `500ms`, `1h30m`, `1.5h`, `2 hours`, `PT5M` or `0:05:00`, up to 100 years. A bare number is refused.
/// Throws InvalidValue.
Duration parse_duration(std::string_view text);

/// As `parse_duration`, and refuses zero.
Duration parse_period(std::string_view text);

/// As `1h30m` or `250ms`, which `parse_duration` reads back.
std::string format_duration(Duration duration);

struct WrittenTime {
  Instant instant;  ///< With no offset, the text read as UTC.
  bool has_offset = false;
};

/// Reads ISO 8601, what Go and Java print, or Unix seconds or milliseconds. Digits past the millisecond are
/// dropped. Throws InvalidValue.
WrittenTime parse_time(std::string_view text);

/// As `2027-03-14T07:00:00.000Z`.
std::string format_time(Instant instant);
void append_time(std::string& out, Instant instant);

}  // namespace tickd
