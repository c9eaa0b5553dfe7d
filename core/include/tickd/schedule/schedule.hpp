#pragma once

#include <optional>
#include <string>
#include <variant>

#include "tickd/schedule/cron.hpp"

namespace tickd {

/// When a task runs: one rule, and its bounds.
struct Schedule {
  struct Manual {};
  struct Reboot {};
  struct Interval {
    Duration period;
  };
  struct FixedDelay {
    Duration delay;
  };
  struct Once {
    Instant at;
  };

  struct After {
    std::string task;
  };

  std::variant<Manual, Reboot, Cron, Interval, FixedDelay, Once, After> rule;
  Zone zone;
  std::optional<Instant> start_at;  ///< Both bounds are inclusive.
  std::optional<Instant> end_at;

  template <class Rule>
  [[nodiscard]] const Rule* as() const {
    return std::get_if<Rule>(&rule);
  }

  /// True if slots come by the calendar, whatever the runs do: cron and fixed rate.
  [[nodiscard]] bool is_periodic() const { return as<Cron>() != nullptr || as<Interval>() != nullptr; }
  [[nodiscard]] bool is_recurring() const { return is_periodic() || as<FixedDelay>() != nullptr; }
  [[nodiscard]] bool allows(Instant slot) const {
    return slot >= start_at.value_or(slot) && slot <= end_at.value_or(slot);
  }

  /// Changes only if the slots do. A one-shot's depends on its time alone, so no other edit can repeat it.
  [[nodiscard]] std::uint64_t fingerprint() const;

  /// The rule in English.
  [[nodiscard]] std::string describe() const;
};

/// The slots of a schedule, within its bounds. A fixed delay counts as a fixed rate, which gives its first
/// slot. Refers to the schedule, which must outlive it.
class Slots {
 public:
  /// Intervals count from `start_at`, else from `anchor`.
  Slots(const Schedule& schedule, Instant anchor)
      : schedule_(schedule), anchor_(schedule.start_at.value_or(anchor)) {}

  /// The first slot strictly after `time`.
  [[nodiscard]] std::optional<Instant> next_after(Instant time) const;

  /// The number of slots in (`after`, `until`].
  [[nodiscard]] std::int64_t count_between(Instant after, Instant until) const;

  /// The `n`th slot in (`after`, `until`], counting from 1. There must be that many.
  [[nodiscard]] Instant nth_between(Instant after, Instant until, std::int64_t n) const;

 private:
  [[nodiscard]] Instant not_before_start(Instant after) const;
  [[nodiscard]] std::optional<Duration> period() const;
  [[nodiscard]] std::int64_t periods_until(Instant time, Duration period) const;

  const Schedule& schedule_;
  Instant anchor_;
};

}  // namespace tickd
