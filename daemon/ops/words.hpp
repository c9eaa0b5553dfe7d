#pragma once

#include "tickd/engine/pause.hpp"
#include "tickd/engine/run.hpp"

// Things as people say and read them.
namespace tickd {

/// Times in the reader's zone.
struct LocalTime {
  Zone zone;
  Instant now;

  /// As `Sun 2027-03-14 03:00:00 EDT`.
  [[nodiscard]] std::string full(Instant time) const { return zone.format(time); }
  /// As `03:00:00` for today, `Sun 03:00` within a week, and otherwise `2027-03-14 03:00`.
  [[nodiscard]] std::string brief(Instant time) const;
  /// As `in 3h5m` or `2d ago`.
  [[nodiscard]] std::string relative(Instant time) const;
  /// As `Sun 2027-03-14 03:00:00 EDT (in 3h5m)`.
  [[nodiscard]] std::string both(Instant time) const { return full(time) + " (" + relative(time) + ")"; }

  /// Reads `now`, `+2h`, or a time, which with no offset is in the zone. Throws InvalidValue.
  [[nodiscard]] Instant parse(std::string_view text) const;
};

/// In its two largest units.
std::string rough_duration(Duration duration);

/// As `1 slot` or `3 slots`.
std::string count_of(std::integral auto count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

/// As `failed: exit status 127 (the command was not found)`.
std::string describe_outcome(const Run& run);

/// Its detail, and what sets it apart from a first attempt at one slot of the schedule.
std::string describe_particulars(const Run& run);

/// As `at 02:30 every day (Europe/Berlin)`, with any bounds and jitter.
std::string describe_schedule(const Task& task, const LocalTime& time);

/// As `tag db since TIME until TIME: upgrade`.
std::string describe_pause(const Pause& pause, const LocalTime& time);

/// As one word for /bin/sh.
std::string shell_word(std::string_view text);
std::string shell_line(const std::vector<std::string>& words);

}  // namespace tickd
