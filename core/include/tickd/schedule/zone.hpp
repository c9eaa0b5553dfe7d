#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "tickd/schedule/time.hpp"

namespace tickd {

/// A time zone. Cheap to copy and safe to share between threads; the default is UTC.
class Zone {
 public:
  /// A stretch of time with one offset from UTC.
  struct Period {
    std::chrono::sys_seconds begin;
    std::chrono::sys_seconds end;
    std::chrono::seconds offset;
    std::chrono::seconds previous_offset;
  };

  /// Daylight saving is worked out for the years before this one.
  static constexpr int kEndYear = 2400;

  Zone();

  /// The zone with this IANA name. Throws InvalidValue: an unknown zone never turns into UTC.
  static Zone named(std::string_view name);

  /// The zone that `TZ` names, else /etc/localtime's, else UTC. Throws InvalidValue.
  static Zone system();

  [[nodiscard]] const std::string& name() const;

  /// True for UTC under any of its names.
  [[nodiscard]] bool is_utc() const;

  [[nodiscard]] Period period_at(std::chrono::sys_seconds time) const;

  /// When clocks here show `reading`. Throws InvalidValue if they skip it or show it twice.
  [[nodiscard]] Instant from_local(Instant reading) const;

  /// As `Sun 2027-03-14 03:00:00 EDT`.
  [[nodiscard]] std::string format(Instant instant) const;

 private:
  struct Rules;
  explicit Zone(const Rules* rules) : rules_(rules) {}
  static Zone load(std::string_view name, const std::string& source);

  const Rules* rules_;
};

}  // namespace tickd
