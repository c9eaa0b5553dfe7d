#pragma once

#include "engine/agenda.hpp"
#include "tickd/engine/registry.hpp"

namespace tickd {

/// One timer for each task with something ahead, which puts the task on the agenda. It is all that an idle
/// task costs in memory.
class TaskTimers {
 public:
  TaskTimers(Scheduler& scheduler, Agenda& agenda)
      : scheduler_(scheduler), agenda_(agenda), registry_(scheduler) {}

  void set(TaskId id, Instant at, bool recurring) {
    // Two functions, rather than a captured flag, keep the timer within 64 bytes.
    Agenda* const agenda = &agenda_;
    registry_.set(id, recurring ? scheduler_.schedule(at, [agenda, id] { agenda->add_due(id, true); })
                                : scheduler_.schedule(at, [agenda, id] { agenda->add_due(id, false); }));
  }

  void clear(TaskId id) { registry_.cancel(id); }

  /// Whether the task's timer fires within `wait`, or has fired.
  [[nodiscard]] bool fires_within(TaskId id, Duration wait) const {
    const std::optional<ScheduledFuture> timer = registry_.find(id);
    return timer && timer->time_until_next().value_or(Nanos::zero()) <= Delay(wait).nanos();
  }

  [[nodiscard]] const Registry& registry() const { return registry_; }

 private:
  Scheduler& scheduler_;
  Agenda& agenda_;
  Registry registry_;
};

}  // namespace tickd
