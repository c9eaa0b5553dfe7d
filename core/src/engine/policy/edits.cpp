// What an edit to a row does to its task's progress.

#include <algorithm>

#include "engine/policy/rules.hpp"

namespace tickd::policy {
namespace {

using namespace std::chrono_literals;

Standing standing_of(const Task* task) {
  if (task == nullptr) return Standing::deleted;
  if (!task->enabled) return Standing::disabled;
  return task->error.empty() ? Standing::active : Standing::invalid;
}

void relink(const Task& task, Decision& decision) {
  Footing& footing = decision.progress.footing;
  if (footing.task_id == task.id && footing.name == task.name && !footing.deleted_at) return;
  footing.task_id = task.id;
  footing.name = task.name;
  footing.deleted_at.reset();
  decision.footing_changed = true;
  decision.change = Change::updated;
}

void stand_down(Standing standing, Decision& decision, const Situation& situation) {
  Footing& footing = decision.progress.footing;
  if (standing == footing.standing) return;
  footing.standing = standing;
  decision.footing_changed = true;
  switch (standing) {
    case Standing::deleted:
      footing.deleted_at = situation.now;
      decision.change = Change::removed;
      cancel_waiting_runs("the task was deleted", decision, situation);
      break;
    case Standing::disabled:
      decision.change = Change::disabled;
      cancel_waiting_runs("the task was disabled", decision, situation);
      break;
    default:
      decision.change = Change::invalid;
      cancel_lapsing_runs("the row became invalid", decision, situation);
  }
}

void begin_one_shot(Instant at, Decision& decision, const Situation& situation) {
  Progress& progress = decision.progress;
  const bool has_run = std::ranges::find(situation.history, at) != situation.history.end();
  const bool may_have_run =
      !progress.footing.fingerprint && at <= situation.state_lost_at.value_or(Instant::min());
  // Otherwise a reminder that is put off while it waits for a place would be sent now, and again later.
  if (at > situation.now) cancel_waiting_runs("run_at was put off", decision, situation);
  progress.cursor = has_run || may_have_run ? at : at - 1ms;
  if (may_have_run) {
    Run slot{.scheduled_at = at};
    finish(slot, Status::missed, "the state file was lost, so it may have run already", decision,
           situation.now);
  }
}

/// Takes up a recurring schedule from the moment the row was seen.
void begin_series(const Schedule& schedule, Progress& progress, const Situation& situation) {
  const Instant last_slot = progress.last_slot.value_or(Instant::min());
  // A client that writes start_at = now expects that slot, though the daemon sees the row a moment later.
  const bool may_have_run = !progress.footing.fingerprint && schedule.start_at <= situation.state_lost_at;
  const bool just_started = schedule.start_at && !may_have_run && *schedule.start_at > last_slot &&
                            *schedule.start_at <= situation.seen_at &&
                            situation.seen_at - *schedule.start_at < kGrace;
  const Instant from = just_started ? *schedule.start_at - 1ms : situation.seen_at;
  progress.cursor = std::max(from, last_slot);
  progress.footing.boot = situation.boot;
  if (schedule.as<Schedule::FixedDelay>() != nullptr) {
    progress.delayed_until = Slots(schedule, situation.seen_at).next_after(from);
  }
}

void take_up(const Task& task, Decision& decision, const Situation& situation) {
  Progress& progress = decision.progress;
  Footing& footing = progress.footing;
  const std::uint64_t fingerprint = task.schedule.fingerprint();
  const bool rescheduled = footing.fingerprint != fingerprint;
  if (!rescheduled && footing.standing == Standing::active) return;

  if (progress.key == 0 || footing.standing == Standing::deleted) {
    decision.change = Change::added;
  } else {
    decision.change = footing.standing == Standing::active ? Change::rescheduled : Change::enabled;
  }
  if (footing.standing == Standing::deleted)
    cancel_waiting_runs("the task file was replaced", decision, situation);
  progress.delayed_until.reset();
  if (rescheduled) {
    footing.anchor = situation.seen_at;
    footing.was_rescheduled = footing.fingerprint.has_value();
  }
  if (const auto* once = task.schedule.as<Schedule::Once>()) {
    if (rescheduled) begin_one_shot(once->at, decision, situation);
  } else {
    begin_series(task.schedule, progress, situation);
  }
  footing.fingerprint = fingerprint;
  footing.standing = Standing::active;
  decision.footing_changed = true;
}

}  // namespace

void follow_row(const Task* task, Decision& decision, const Situation& situation) {
  if (task != nullptr) relink(*task, decision);
  if (const Standing standing = standing_of(task); standing == Standing::active) {
    take_up(*task, decision, situation);
  } else {
    stand_down(standing, decision, situation);
  }
}

}  // namespace tickd::policy
