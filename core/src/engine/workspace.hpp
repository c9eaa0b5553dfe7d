#pragma once

#include <unordered_map>
#include <unordered_set>

#include "engine/admission.hpp"
#include "engine/agenda.hpp"
#include "engine/clock_watch.hpp"
#include "engine/job_table.hpp"
#include "engine/pause_watch.hpp"
#include "engine/relay.hpp"
#include "engine/share.hpp"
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
        finder(store, options.host),
        relay(store, observer),
        pauses(agenda, observer),
        admission(options.max_running),
        jobs(
            parts.clock, parts.runner, scheduler, admission,
            [this](TaskRef ref) { agenda.add_urgent({.ref = ref}); }, [this] { return holds_lease(); }) {}

  /// Whether the lease under which its jobs run is unbroken.
  [[nodiscard]] bool holds_lease() const { return tenure != 0 && store.tenure() == tenure; }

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

  [[nodiscard]] Job job_for(const Run& run, TaskKey key, std::shared_ptr<const Task> task) const;

  /// For each task that is read: logs its warning, and keeps a place free for recurring jobs once one is
  /// seen.
  void take_note_of(const Task& task);

  /// Whether the task's summonses are for this node to answer, now.
  bool answers_for(TaskId id);

  const EngineOptions options;
  Store& store;
  Observer& observer;
  ClockWatch time;
  Share share{options.node};
  std::uint64_t tenure = store.tenure();  ///< Under which its jobs run.
  Provenance provenance;
  Agenda agenda;
  Scheduler scheduler;
  TaskTimers timers;
  TaskFinder finder;
  Relay relay;
  PauseWatch pauses;
  Admission admission;
  JobTable jobs;
  /// Runs whose start may be on record, though their jobs were not started.
  std::unordered_set<RunId> unstarted;
  /// In a cluster: the tasks that were committed since the last look for edits.
  std::vector<TaskRef> just_decided;
  bool has_recurring_jobs = false;
  bool holds_back_calls = false;
  std::unordered_set<TaskId> held_back;
  bool stopping = false;  ///< Edits and ended jobs are still stored, but nothing is claimed or started.
  /// A hash of the error that was last logged for each invalid row, so that each is logged once.
  std::unordered_map<TaskId, std::size_t> logged_errors;
  /// By their text, since one cause can bear on every row.
  std::unordered_set<std::string> logged_warnings;
};

}  // namespace tickd
