#include "engine/workspace.hpp"

#include <fmt/core.h>

#include "engine/alert_summary.hpp"

namespace tickd {

std::string Job::idempotency_key() const {
  return fmt::format("{:016x}-{}", slot_key, scheduled_at.time_since_epoch().count());
}

Job Workspace::job_for(const Run& run, TaskKey key, std::shared_ptr<const Task> task) const {
  // Alerts of different troubles can share a scheduled time.
  const StableHash slot =
      StableHash().add(provenance.database_id).add(static_cast<std::uint64_t>(key)).add(run.alert);
  return {.run = run.id,
          .attempt = run.attempt,
          .scheduled_at = run.scheduled_at,
          .database_id = provenance.database_id,
          .task = task && !run.alert.empty() ? briefed(*task, run.alert) : std::move(task),
          .slot_key = slot.value()};
}

void Workspace::take_note_of(const Task& task) {
  constexpr std::size_t kMostWarnings = 1000;
  has_recurring_jobs |= task.enabled && task.schedule.is_recurring() && !task.is_heartbeat();
  if (task.warning.empty() || logged_warnings.size() >= kMostWarnings ||
      !logged_warnings.insert(task.warning).second)
    return;
  observer.task_warned({.id = task.id, .name = task.name, .task = &task});
}

bool Workspace::answers_for(TaskId id) {
  if (held_back.contains(id)) return false;
  if (!share.is_in_cluster()) return true;
  const TaskRow* row = store.row(id);
  if (row == nullptr) return share.decides(id, nullptr);
  const Task task = parse_task(*row, options.host.default_zone);
  return share.decides(id, &task);
}

}  // namespace tickd
