#include "postgres/progress_ahead.hpp"

#include "postgres/row_array.hpp"

namespace tickd::postgres {

ProgressAhead::ProgressAhead(Connection& connection)
    : progress_(connection, sql::select_progress("task_id = ANY (?1::bigint[]) OR name = ANY (ARRAY(SELECT "
                                                 "name FROM tasks WHERE id = ANY (?1::bigint[])))")),
      open_runs_(connection, sql::select_open_runs("= ANY (?::bigint[])")) {}

ProgressAhead::Tasks ProgressAhead::read_tasks(std::span<const TaskId> ids) {
  Tasks tasks;
  std::vector<TaskKey> busy;
  progress_.with(number_array(ids));
  while (std::optional<sql::ProgressRecord> record = sql::next_progress(progress_)) {
    const TaskKey key = record->progress.key;
    if (record->has_open_runs) busy.push_back(key);
    tasks[key] = std::move(record->progress);
  }
  if (busy.empty()) return tasks;
  for (open_runs_.with(number_array(busy)); open_runs_.next();) {
    Progress& progress = tasks.at(open_runs_.take<TaskKey>()).value();
    progress.open.push_back(sql::take_open_run(open_runs_));
  }
  return tasks;
}

void ProgressAhead::read(std::span<const TaskId> ids, const std::vector<std::string>& names) {
  clear();
  by_key_ = read_tasks(ids);
  for (const TaskId id : ids) ids_[id] = 0;
  for (const std::string& name : names) names_[name] = 0;
  for (const auto& [key, progress] : by_key_) {
    const Footing& footing = progress.value().footing;
    if (footing.task_id) ids_[*footing.task_id] = key;
    if (!footing.name.empty()) names_[footing.name] = key;
  }
  by_key_[0] = std::nullopt;
}

void ProgressAhead::clear() noexcept {
  by_key_.clear();
  ids_.clear();
  names_.clear();
}

ProgressAhead::Answer ProgressAhead::by_key(TaskKey key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &found->second;
}

ProgressAhead::Answer ProgressAhead::by_id(TaskId id) const {
  const auto found = ids_.find(id);
  return found == ids_.end() ? nullptr : by_key(found->second);
}

ProgressAhead::Answer ProgressAhead::by_name(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? nullptr : by_key(found->second);
}

}  // namespace tickd::postgres
