// What a change to the wall clock does to a task's progress.

#include <algorithm>

#include "engine/policy/rules.hpp"

namespace tickd::policy {
namespace {

/// A clock further behind a task's last slot than this has been corrected, not nudged.
constexpr Duration kLongestWait = std::chrono::hours{3};

Duration stepped_since(const ClockMark& then, const ClockMark& now) {
  if (then.daemon == now.daemon) return now.stepped - then.stepped;
  // All our steps came after a predecessor's mark. There is no telling which came after another node's.
  return then.node == now.node ? now.stepped : Duration::zero();
}

void move_fixed_delay(const Schedule& schedule, Duration step, Decision& decision, Instant now) {
  std::optional<Instant>& until = decision.progress.delayed_until;
  const auto* fixed = schedule.as<Schedule::FixedDelay>();
  if (fixed == nullptr || !until || until == schedule.start_at) return;
  // The cap is for steps that no daemon was there to see.
  const Instant moved = std::min(*until + step, now + fixed->delay);
  decision.progress_changed |= moved != *until;
  until = moved;
}

void leave_out_started_slots(Footing& footing, const Situation& situation) {
  std::vector<Instant>& ahead = footing.started_ahead;
  ahead.insert(ahead.end(), situation.history.begin(), situation.history.end());
  std::erase_if(ahead, [&](Instant slot) { return slot <= situation.now; });
  std::ranges::sort(ahead);
  ahead.erase(std::ranges::unique(ahead).begin(), ahead.end());
}

}  // namespace

void move_delays_with_clock(const Task* task, Decision& decision, const Situation& situation) {
  Progress& progress = decision.progress;
  const Duration step = stepped_since(progress.clock, situation.clock);
  progress.clock = situation.clock;
  if (task != nullptr) move_fixed_delay(task->schedule, step, decision, situation.now);
  if (step == Duration::zero()) return;
  for (Run& run : progress.open) {
    if (!run.not_before) continue;
    *run.not_before += step;
    run.unsaved = decision.progress_changed = true;
  }
}

bool clock_was_corrected(const Progress& progress, Instant now) {
  return progress.last_slot && *progress.last_slot - now > kLongestWait;
}

void follow_clock_back(const Task& task, Decision& decision, const Situation& situation) {
  Progress& progress = decision.progress;
  if (!task.schedule.is_periodic() || progress.cursor <= situation.now) return;
  if (clock_was_corrected(progress, situation.now)) {
    leave_out_started_slots(progress.footing, situation);
    progress.last_slot = situation.now;
  }
  const Instant resume_after = std::max(situation.now, progress.last_slot.value_or(situation.now));
  if (resume_after >= progress.cursor) return;
  progress.cursor = resume_after;
  progress.footing.anchor = std::min(progress.footing.anchor, resume_after);
  decision.footing_changed = true;
}

}  // namespace tickd::policy
