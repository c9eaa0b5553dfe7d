#pragma once

#include <optional>

#include "tickd/timers/clock.hpp"

namespace tickd {

struct LastRun {
  WallTime scheduled;
  WallTime started;
  WallTime ended;
};

/// A custom schedule. It is asked once at the start and again after each run, never by two threads at once.
class Trigger {
 public:
  virtual ~Trigger() = default;

  /// The time of the next run, or nothing to end the series. `last` is empty before the first run.
  virtual std::optional<WallTime> next(WallTime now, const std::optional<LastRun>& last) = 0;
};

}  // namespace tickd
