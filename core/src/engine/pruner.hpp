#pragma once

#include "tickd/engine/store.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Paces the sweep of the history: in small slices, faster than runs are added, and hardly at all when idle.
class Pruner {
 public:
  Pruner(Store& store, const Retention& retention) : store_(store), retention_(retention) {}

  void note_finished_runs(std::size_t count);

  /// Sweeps one slice if one is due.
  void step(Instant now, SteadyTime steady);

  [[nodiscard]] SteadyTime next_step() const { return next_slice_; }

 private:
  Store& store_;
  Retention retention_;
  std::int64_t owed_ = 0;
  bool added_in_this_pass_ = false;
  SteadyTime last_slice_;
  SteadyTime next_slice_;
};

}  // namespace tickd
