#include "tickd/storage/edits.hpp"

#include <charconv>

#include <fmt/core.h>

#include "tickd/text.hpp"

namespace tickd {

std::optional<TaskId> as_task_id(std::string_view text) {
  if (text.starts_with("TIMER_")) text.remove_prefix(text.find('_') + 1);
  TaskId id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
  return error == std::errc{} && end == text.end() ? std::optional(id) : std::nullopt;
}

std::string suggestion_for(Database& store, std::string_view name) {
  const std::vector<std::string> names = store.editor().names_like(name);
  return did_you_mean(name, std::vector<std::string_view>(names.begin(), names.end()));
}

TaskId find_task(Database& store, std::string_view name_or_id) {
  if (const std::optional<TaskId> named = store.row_named(name_or_id)) return *named;
  const std::optional<TaskId> id = as_task_id(name_or_id);
  if (id && store.row(*id) != nullptr) return *id;
  if (id) throw NoSuchTask(fmt::format("there is no task with the id {}", *id));
  throw NoSuchTask(
      fmt::format("there is no task called {}{}", quote(name_or_id), suggestion_for(store, name_or_id)));
}

void assign(OwnedRow& row, const Assignments& assignments) {
  for (const auto& [column, value] : assignments) {
    const ColumnRole role = info(column).role;
    if (role == ColumnRole::other || value.empty()) continue;
    for (const Column rival : kAllColumns) {
      if (info(rival).role == role) row[rival].clear();
    }
  }
  for (const auto& [column, value] : assignments) row[column] = value;
}

Task check_task(Database& store, const Host& host, const TaskRow& row) {
  Task task = read_task(row, host, store);
  if (!task.error.empty())
    throw InvalidValue(task.error + (task.chain_fault == ChainFault::no_leader
                                         ? suggestion_for(store, trim(row[Column::after_task]))
                                         : ""));
  if (const auto other = task.name.empty() ? std::nullopt : store.row_named(task.name);
      other && other != row.id) {
    throw NameTaken(fmt::format("name: there is a task called {} already", quote(task.name)));
  }
  return task;
}

Task save_task(Database& store, const Host& host, OwnedRow& row) {
  check_task(store, host, row.view());
  row.id == 0 ? void(row.id = store.editor().insert(row.view())) : store.editor().update(row.view());
  return check_task(store, host, row.view());  // Again, since a new name may have broken its own chain.
}

}  // namespace tickd
