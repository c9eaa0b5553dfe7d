#pragma once

#include "tickd/engine/observer.hpp"
#include "tickd/engine/store.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Paces the sweep of the history: in small slices, faster than runs are added, and hardly at all when idle.
class Pruner {
 public:
  Pruner(Store& store, Observer& observer, const Retention& retention)
      : store_(store), observer_(observer), retention_(retention) {}

  void note_finished_runs(std::size_t count);

  /// Sweeps one slice if one is due. A sweep that fails is no reason to hold up the schedule, so it is only
  /// reported.
  void step(Instant now, SteadyTime steady);

  [[nodiscard]] SteadyTime next_step() const { return next_slice_; }

 private:
  std::optional<Swept> try_to_sweep(Instant now);

  Store& store_;
  Observer& observer_;
  Retention retention_;
  std::int64_t owed_ = 0;
  bool added_in_this_pass_ = false;
  bool failing_ = false;
  SteadyTime last_slice_;
  SteadyTime next_slice_;
};

}  // namespace tickd
