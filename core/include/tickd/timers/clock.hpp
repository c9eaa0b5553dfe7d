#pragma once

#include <chrono>
#include <limits>

namespace tickd {

using Nanos = std::chrono::nanoseconds;
using WallTime = std::chrono::sys_time<Nanos>;
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Nanos>;

/// Where time comes from. Both readings may be called from any thread.
class Clock {
 public:
  virtual ~Clock() = default;

  /// Calendar time, which can be set.
  [[nodiscard]] virtual WallTime wall() const = 0;
  /// Elapsed time, which cannot.
  [[nodiscard]] virtual SteadyTime steady() const = 0;

  static const Clock& system();
};

/// Any `std::chrono` duration, held at about 290 years either way where nanoseconds would overflow.
class Delay {
 public:
  template <class Rep, class Period>
  constexpr Delay(std::chrono::duration<Rep, Period> length) {  // NOLINT(google-explicit-constructor)
    const std::chrono::duration<double, std::nano> roughly = length;
    if (roughly >= kLongest || roughly <= -kLongest) {
      nanos_ = roughly.count() > 0 ? kLongest : -kLongest;
    } else {
      nanos_ = std::chrono::ceil<Nanos>(length);
    }
  }

  [[nodiscard]] constexpr Nanos nanos() const { return nanos_; }

  /// `start` plus this delay, without overflow. `start` is not negative.
  [[nodiscard]] constexpr Nanos added_to(Nanos start) const {
    return nanos_ > kLongest - start ? kLongest : start + nanos_;
  }

 private:
  static constexpr Nanos kLongest{std::numeric_limits<Nanos::rep>::max() / 100 * 99};
  Nanos nanos_{};
};

/// A point on one of the two clocks.
struct Deadline {
  Nanos since_epoch{};
  bool on_wall_clock = false;

  /// The present on this deadline's clock.
  [[nodiscard]] Nanos now(const Clock& clock) const {
    return on_wall_clock ? clock.wall().time_since_epoch() : clock.steady().time_since_epoch();
  }
};

/// When something first runs: after a delay, at a steady time, or at a calendar time. Only the last follows
/// changes to the system's clock.
class When {
 public:
  template <class Rep, class Period>
  When(std::chrono::duration<Rep, Period> delay)  // NOLINT(google-explicit-constructor)
      : value_(delay), is_delay_(true) {}

  template <class Unit>
  When(std::chrono::time_point<std::chrono::steady_clock, Unit> time)  // NOLINT(google-explicit-constructor)
      : value_(time.time_since_epoch()) {}

  template <class Unit>
  When(std::chrono::sys_time<Unit> time)  // NOLINT(google-explicit-constructor)
      : value_(time.time_since_epoch()), on_wall_clock_(true) {}

  [[nodiscard]] Deadline resolve(const Clock& clock) const {
    const Nanos at = is_delay_ ? value_.added_to(clock.steady().time_since_epoch()) : value_.nanos();
    return {.since_epoch = at < Nanos::zero() ? Nanos::zero() : at, .on_wall_clock = on_wall_clock_};
  }

 private:
  Delay value_;
  bool is_delay_ = false;
  bool on_wall_clock_ = false;
};

}  // namespace tickd
