#pragma once

#include "tickd/engine/policy.hpp"

// The steps of a decision, one file for each group. Each step amends the Decision that it is given.
namespace tickd::policy {

/// A slot later than this was missed, and a `start_at` older than this is not caught up on.
inline constexpr Duration kGrace = std::chrono::seconds{60};

/// The most slots of one task that wait.
inline constexpr std::size_t kMostWaiting = 1000;

// edits.cpp
void follow_row(const Task* task, Decision& decision, const Situation& situation);

// clock_steps.cpp
void move_delays_with_clock(const Task* task, Decision& decision, const Situation& situation);
void follow_clock_back(const Task& task, Decision& decision, const Situation& situation);
bool clock_was_corrected(const Progress& progress, Instant now);

// slots.cpp
Duration jitter_offset(const Task& task, std::uint64_t database_id);
void claim_due_slots(const Task& task, Decision& decision, const Situation& situation);
void start_fixed_delay(const Task& task, Decision& decision, const Situation& situation);
std::optional<Instant> next_slot_start(const Task& task, const Progress& progress,
                                       const Situation& situation);

// attempts.cpp
void record_job_news(const Task* task, Decision& decision, const Situation& situation);
void add_slot(const Task& task, Run slot, Decision& decision, const Situation& situation);
void start_waiting_runs(const Task& task, Decision& decision, const Situation& situation);
void cancel_waiting_runs(std::string_view why, Decision& decision, const Situation& situation);
void cancel_lapsing_runs(std::string_view why, Decision& decision, const Situation& situation);
void cancel_retries(Decision& decision, const Situation& situation);
void kill_runs(Decision& decision, const Situation& situation);

// summons.cpp
void answer_summonses(const Task* task, Decision& decision, const Situation& situation);

// alerts.cpp
void raise_alerts(const Task* task, Decision& decision, const Situation& situation);
void alert_if_stuck(const Task& task, Instant skipped_slot, Decision& decision, const Situation& situation);

/// Whether runs that are owed to the task can start.
inline bool can_run(const Task* task) {
  return task != nullptr && task->enabled &&
         (task->error.empty() || task->chain_fault == ChainFault::no_leader);
}

inline std::string paused_because(const Pause& pause) {
  return pause.reason.empty() ? "paused" : "paused: " + pause.reason;
}

inline void wake_by(std::optional<Instant> time, Progress& progress) {
  if (time && (!progress.wake_at || *time < *progress.wake_at)) progress.wake_at = time;
}

/// Moves a run to the decision's finished ones. `run` keeps its `finished_at`, by which it is then erased.
inline void finish(Run& run, Status status, std::string_view detail, Decision& decision, Instant now) {
  run.ends_slot |= run.origin == Origin::alert && !run.started_at;
  run.status = status;
  run.detail = detail;
  run.finished_at = now;
  if (status == Status::succeeded) decision.progress.last_success = now;
  run.holding.reset();
  run.not_before.reset();
  decision.finished.push_back(std::move(run));
  decision.progress_changed = true;
}

}  // namespace tickd::policy
