// When a task's trouble is worth its `on_failure`.

#include "engine/policy/rules.hpp"

namespace tickd::policy {
namespace {

constexpr Duration kBetweenAlerts = std::chrono::hours{1};

/// A run is stuck once this many slots have come since it began, or one has after this long.
constexpr std::int64_t kStuckAfterSlots = 3;
constexpr Duration kStuckAfter = std::chrono::hours{1};

bool has_rested(std::optional<Instant> last_alert, Instant now) {
  return !last_alert || std::chrono::abs(now - *last_alert) >= kBetweenAlerts;
}

bool has_someone_to_tell(const Task& task) {
  return !task.on_failure.empty() && task.on_failure != task.name;
}

/// The attempt that failed, if `run` shows that its slot has failed for good.
std::optional<RunId> final_failure(const Run& run) {
  if (!run.ends_slot || run.origin == Origin::alert) return std::nullopt;
  if (is_failure(run.status)) return run.id;
  return run.status == Status::skipped && run.retry_of != 0 ? std::optional(run.retry_of) : std::nullopt;
}

}  // namespace

void raise_alerts(const Task* task, Decision& decision, const Situation& situation) {
  std::optional<Instant>& alerted_at = decision.progress.footing.alerted_at;
  const bool can_alert = task != nullptr && has_someone_to_tell(*task);
  if (can_alert && decision.change == Change::invalid)
    decision.troubles.push_back({.kind = Trouble::Kind::invalid});
  for (const Run& run : decision.finished) {
    if (run.status == Status::succeeded && alerted_at) {
      alerted_at.reset();
      decision.footing_changed = true;
    } else if (const auto failed = final_failure(run);
               failed && can_alert && has_rested(alerted_at, situation.now)) {
      if (!task->lacks_alert_task)
        alerted_at = situation.now;  // One that reaches nobody does not use up the hour.
      decision.footing_changed = true;
      decision.troubles.push_back({.kind = Trouble::Kind::failed, .run = *failed});
    }
  }
}

/// Once for each run. A success does not reset the hour, or a job that is always a little slow would alert
/// every time.
void alert_if_stuck(const Task& task, Instant skipped_slot, Decision& decision, const Situation& situation) {
  Footing& footing = decision.progress.footing;
  const Run& blocker = decision.progress.open.front();
  const Instant since = blocker.started_at.value_or(blocker.scheduled_at);
  if (!has_someone_to_tell(task) || blocker.origin == Origin::alert || blocker.id == 0 ||
      footing.stuck_at >= since || !has_rested(footing.stuck_at, situation.now)) {
    return;
  }
  if (!is_stuck(task, decision.progress, skipped_slot)) return;
  footing.stuck_at = situation.now;
  decision.footing_changed = true;
  decision.troubles.push_back({.kind = Trouble::Kind::stuck, .run = blocker.id});
}

}  // namespace tickd::policy

bool tickd::is_stuck(const Task& task, const Progress& progress, Instant now) {
  const bool skips = task.policy.overlap == Overlap::skip || task.policy.overlap == Overlap::queue;
  if (progress.open.empty() || !task.schedule.is_periodic() || !skips) return false;
  const Run& blocker = progress.open.front();
  const Instant since = blocker.started_at.value_or(blocker.scheduled_at);
  const std::int64_t slots =
      now > since ? Slots(task.schedule, progress.footing.anchor).count_between(since, now) : 0;
  return slots >= policy::kStuckAfterSlots || (slots > 0 && now - since >= policy::kStuckAfter);
}
