#pragma once

#include <unordered_map>

#include "engine/admission.hpp"
#include "engine/agenda.hpp"
#include "engine/clock_watch.hpp"
#include "engine/job_table.hpp"
#include "engine/task_finder.hpp"
#include "engine/task_timers.hpp"
#include "tickd/engine/engine.hpp"

namespace tickd {

/// The state that the engine's loop, its scans and its batches share. It belongs to the thread that steps the
/// engine.
struct Workspace {
  Workspace(EngineParts parts, EngineOptions settings)
      : options(std::move(settings)),
        store(parts.store),
        observer(parts.observer),
        time(parts.clock, options.node),
        scheduler({.max_threads = 0, .clock = &parts.clock}),
        timers(scheduler, agenda),
        finder(store, options.default_zone),
        admission(options.max_running),
        jobs(parts.clock, parts.runner, scheduler, admission,
             [this](TaskRef ref) { agenda.add_urgent({.ref = ref}); }) {}

  /// What is the same for every task in this step.
  [[nodiscard]] Situation situation(TaskId id) const {
    return {.now = time.now(),
            .seen_at = time.now(),
            .clock = time.mark(),
            .boot = options.boot,
            .database_id = provenance.database_id,
            .node = options.node,
            .state_lost_at = provenance.state_lost_for(id)};
  }

  [[nodiscard]] Job job_for(const Run& run, std::shared_ptr<const Task> task) const {
    return {.run = run.id,
            .attempt = run.attempt,
            .scheduled_at = run.scheduled_at,
            .database_id = provenance.database_id,
            .task = std::move(task)};
  }

  /// Keeps a place free for recurring jobs once one has been seen.
  void note_kind_of(const Task& task) {
    has_recurring_jobs |= task.enabled && task.schedule.is_recurring() && !task.is_heartbeat();
  }

  const EngineOptions options;
  Store& store;
  Observer& observer;
  ClockWatch time;
  Provenance provenance;
  Agenda agenda;
  Scheduler scheduler;
  TaskTimers timers;
  TaskFinder finder;
  Admission admission;
  JobTable jobs;
  bool has_recurring_jobs = false;
  bool stopping = false;  ///< Edits and ended jobs are still stored, but nothing is claimed or started.
  /// A hash of the error that was last logged for each invalid row, so that each is logged once.
  std::unordered_map<TaskId, std::size_t> logged_errors;
};

}  // namespace tickd
