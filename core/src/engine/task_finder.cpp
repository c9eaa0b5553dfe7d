#include "engine/task_finder.hpp"

#include <fmt/core.h>

namespace tickd {
namespace {

constexpr std::size_t kMostKept = 4096;
constexpr std::size_t kLargestKeptInput = 4096;

bool is_one_shot(const Task& task) { return task.schedule.as<Schedule::Once>() != nullptr; }

bool has_same_schedule(const Task& task, const Footing& footing) {
  return !footing.deleted_at && footing.fingerprint == task.schedule.fingerprint();
}

Found without_id(Progress progress, Instant now) {
  progress.footing.task_id.reset();
  progress.footing.deleted_at = progress.footing.deleted_at.value_or(now);
  return {.progress = std::move(progress), .stands_aside = true};
}

Found without_name(Progress progress, bool has_row, Instant now) {
  progress.footing.name.clear();
  if (!has_row) return without_id(std::move(progress), now);
  return {.progress = std::move(progress), .stands_aside = true};
}

}  // namespace

std::optional<Found> TaskFinder::find(TaskRef ref, Instant now) {
  if (const auto kept = kept_.find(ref.id);
      kept != kept_.end() && (ref.key == 0 || ref.key == kept->second.progress.key)) {
    Found found{.task = std::move(kept->second.task), .progress = std::move(kept->second.progress)};
    kept_.erase(kept);
    return found;
  }
  std::optional<Found> found = ref.key == 0 ? from_row(ref.id, now) : std::nullopt;
  if (!found) {
    std::optional<Progress> progress =
        ref.key == 0 ? store_.progress_by_id(ref.id) : store_.progress_by_key(ref.key);
    if (!progress) return std::nullopt;
    found = from_progress(std::move(*progress), now);
  }
  if (const auto& id = found->progress.footing.task_id) kept_.erase(*id);
  return found;
}

void TaskFinder::prefetch(std::span<const Errand> errands) {
  std::vector<TaskId> ids;
  for (const Errand& errand : errands) {
    if (!kept_.contains(errand.ref.id)) ids.push_back(errand.ref.id);
  }
  store_.prefetch(ids);
}

void TaskFinder::keep(std::shared_ptr<const Task> task, Progress progress) {
  if (kept_.size() >= kMostKept || task->context.input.size() > kLargestKeptInput) return;
  const TaskId id = task->id;
  kept_.insert_or_assign(id, Kept{.task = std::move(task), .progress = std::move(progress)});
}

std::optional<Found> TaskFinder::from_row(TaskId id, Instant now) {
  const TaskRow* row = store_.row(id);
  if (row == nullptr) return std::nullopt;
  const auto task = std::make_shared<Task>(read_task(*row, host_, store_));
  std::optional<Progress> by_id = store_.progress_by_id(id);
  const bool same_name = by_id && by_id->footing.name == task->name;
  if (!same_name && !task->name.empty()) {
    if (std::optional<Found> found = continue_by_name(task, by_id, now)) return found;
  }
  if (!by_id) return Found{.task = task};
  if (continues_by_id(*task, by_id->footing, now)) return Found{.task = task, .progress = std::move(*by_id)};
  return without_id(std::move(*by_id), now);
}

std::optional<Found> TaskFinder::continue_by_name(const std::shared_ptr<Task>& task,
                                                  std::optional<Progress>& by_id, Instant now) {
  std::optional<Progress> by_name = store_.progress_by_name(task->name);
  if (!by_name) return std::nullopt;
  // UNIQUE lets a BLOB repeat a text, and is lost when some editors rebuild the table.
  const std::optional<TaskId> holder = by_name->footing.task_id;
  const TaskRow* other = holder ? store_.row(*holder) : nullptr;
  if (other != nullptr && (*other)[Column::name] == task->name) {
    task->error = fmt::format("name: row {} is called {} too; rename one", *holder, task->name);
    task->name.clear();
    return std::nullopt;
  }
  const bool holder_has_row = other != nullptr && !by_name->footing.deleted_at;
  if (by_name->footing.has_expired(now) || (by_id && must_keep_its_task(*task, *by_id, *by_name))) {
    return without_name(std::move(*by_name), holder_has_row, now);
  }
  if (by_id) return without_id(std::move(*by_id), now);
  return Found{.task = task, .progress = std::move(*by_name)};
}

/// The name comes first, unless taking it would start a renamed row's one-shot again, or a twin of its
/// running job.
bool TaskFinder::must_keep_its_task(const Task& task, const Progress& by_id, const Progress& by_name) {
  if (!has_same_schedule(task, by_id.footing)) return false;
  if (is_one_shot(task) && by_name.footing.fingerprint != by_id.footing.fingerprint) return true;
  return !by_id.open.empty() && !name_has_moved(by_id.footing);
}

bool TaskFinder::name_has_moved(const Footing& footing) {
  return !footing.name.empty() && store_.row_named(footing.name);
}

bool TaskFinder::continues_by_id(const Task& task, const Footing& footing, Instant now) {
  // A deleted task with no name also comes back by its id. Otherwise restoring a backup, or rebuilding the
  // table in several commits, would run every unnamed one-shot again.
  if (footing.name == task.name) return !footing.has_expired(now);
  if (is_one_shot(task) && has_same_schedule(task, footing)) return true;
  return !footing.deleted_at && !name_has_moved(footing);
}

Found TaskFinder::from_progress(Progress progress, Instant now) {
  const Footing& footing = progress.footing;
  std::optional<TaskId> id = footing.name.empty() ? std::nullopt : store_.row_named(footing.name);
  if (!id) id = footing.task_id;
  std::optional<Found> found = id ? from_row(*id, now) : std::nullopt;
  if (found && (found->stands_aside || found->progress.key == progress.key)) return std::move(*found);
  return {.progress = std::move(progress)};
}

}  // namespace tickd
