#include <algorithm>

#include "engine/policy/rules.hpp"

namespace tickd {
namespace {

bool is_active(const Task* task) { return task != nullptr && task->enabled && task->error.empty(); }

Decision follow_row_and_clock(const Task* task, Progress progress, const Situation& situation) {
  Decision decision{.progress = std::move(progress)};
  policy::move_delays_with_clock(task, decision, situation);
  policy::follow_row(task, decision, situation);
  if (is_active(task)) policy::follow_clock_back(*task, decision, situation);
  return decision;
}

void advance(const Task& task, Decision& decision, const Situation& situation) {
  const Pause* pause = active_pause(situation);
  decision.is_paused = pause != nullptr;
  if (!decision.is_paused && is_active(&task)) policy::claim_due_slots(task, decision, situation);
  policy::start_waiting_runs(task, decision, situation);
  policy::start_fixed_delay(task, decision, situation);
  decision.next_slot = policy::next_slot_start(task, decision.progress, situation);
  policy::wake_by(pause != nullptr ? pause->until : decision.next_slot, decision.progress);
}

}  // namespace

Decision decide(const Task* task, Progress progress, const Situation& situation) {
  Decision decision = follow_row_and_clock(task, std::move(progress), situation);
  decision.progress.wake_at.reset();
  policy::record_job_news(policy::can_run(task) ? task : nullptr, decision, situation);
  policy::answer_summonses(task, decision, situation);
  if (policy::can_run(task)) advance(*task, decision, situation);
  policy::raise_alerts(task != nullptr ? task : situation.last_row, decision, situation);
  return decision;
}

Decision preview(const Task* task, Progress progress, const Situation& situation) {
  Decision decision = follow_row_and_clock(task, std::move(progress), situation);
  if (is_active(task)) decision.next_slot = policy::next_slot_start(*task, decision.progress, situation);
  decision.progress.wake_at = decision.next_slot;
  policy::raise_alerts(task, decision, situation);
  return decision;
}

Decision settle(const Task* task, Progress progress, const Situation& situation) {
  Decision decision{.progress = std::move(progress)};
  policy::move_delays_with_clock(task, decision, situation);
  const Footing& footing = decision.progress.footing;
  const bool active = is_active(task) && footing.standing == Standing::active;
  policy::record_job_news(active ? task : nullptr, decision, situation);
  if (active && footing.fingerprint == task->schedule.fingerprint()) {
    policy::start_fixed_delay(*task, decision, situation);
  }
  policy::raise_alerts(task, decision, situation);
  return decision;
}

bool needs_history(const Task& task, const Progress& progress, Instant now) {
  if (progress.key == 0) return false;
  if (task.schedule.as<Schedule::Once>() != nullptr) {
    return progress.footing.fingerprint != task.schedule.fingerprint();
  }
  return task.schedule.is_periodic() && policy::clock_was_corrected(progress, now);
}

std::vector<Instant> coming_starts(const Task& task, const Progress& progress, const Situation& situation,
                                   std::size_t count) {
  const Pause* pause = active_pause(situation);
  if (!is_active(&task) || (pause != nullptr && !pause->until)) return {};
  const Instant from = pause != nullptr ? *pause->until : situation.now;
  if (!task.schedule.is_periodic()) {
    const std::optional<Instant> next = policy::next_slot_start(task, progress, situation);
    return next ? std::vector{std::max(*next, from)} : std::vector<Instant>{};
  }
  const Slots slots(task.schedule, progress.footing.anchor);
  const Duration jitter = policy::jitter_offset(task, situation.database_id);
  std::vector<Instant> starts;
  for (auto slot = slots.next_after(std::max(progress.cursor, from - jitter - Duration{1}));
       slot && starts.size() < count; slot = slots.next_after(*slot)) {
    starts.push_back(*slot + jitter);
  }
  return starts;
}

const Pause* active_pause(const Situation& situation) {
  const Pause* longest = nullptr;
  for (const Pause* pause : situation.pauses) {
    if (!pause->is_active(situation.now)) continue;
    if (longest == nullptr || pause->until.value_or(Instant::max()) > longest->until.value_or(Instant::max()))
      longest = pause;
  }
  return longest;
}

}  // namespace tickd
