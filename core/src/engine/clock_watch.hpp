#pragma once

#include <random>

#include "tickd/engine/progress.hpp"
#include "tickd/stable_hash.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Notices steps of the wall clock, and suspends, by comparing it with the steady one.
class ClockWatch {
 public:
  ClockWatch(const Clock& clock, std::string_view node)
      : clock_(clock),
        offset_(clock.wall().time_since_epoch() - clock.steady().time_since_epoch()),
        mark_{.node = static_cast<std::uint32_t>(StableHash().add(node).value()),
              .daemon = static_cast<std::uint32_t>(std::random_device{}())} {}

  /// Takes a reading. Returns how far the wall clock was stepped since the last one.
  Duration look() {
    constexpr Duration kSmallestStep{100};
    const SteadyTime before = clock_.steady();
    const WallTime wall = clock_.wall();
    steady_ = clock_.steady();
    now_ = std::chrono::floor<Duration>(wall);
    const Nanos offset = wall.time_since_epoch() - steady_.time_since_epoch();
    const auto step = std::chrono::round<Duration>(offset - offset_);
    // Being descheduled between the readings looks like a step, up to the length of that pause.
    if (std::chrono::abs(step) < kSmallestStep + (steady_ - before)) return Duration::zero();
    offset_ = offset;
    mark_.stepped += step;
    return step;
  }

  /// As of the last `look`.
  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] SteadyTime steady() const { return steady_; }
  [[nodiscard]] ClockMark mark() const { return mark_; }

 private:
  const Clock& clock_;
  Nanos offset_;
  ClockMark mark_;
  Instant now_;
  SteadyTime steady_;
};

}  // namespace tickd
