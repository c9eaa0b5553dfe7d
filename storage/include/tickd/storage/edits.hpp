#pragma once

#include "tickd/storage/database.hpp"

// Checked edits to tasks, for commands and embedding programs alike. Call them within `TaskEditor::transact`.
namespace tickd {

class NoSuchTask : public Error {
 public:
  using Error::Error;
};

class NameTaken : public InvalidValue {
 public:
  using InvalidValue::InvalidValue;
};

/// New values for some columns. An empty one is NULL.
using Assignments = std::vector<std::pair<Column, std::string>>;

/// Reads `7` or `TIMER_7`.
std::optional<TaskId> as_task_id(std::string_view text);

/// A name, or an id or `TIMER_<id>`. Throws NoSuchTask, with a suggestion.
TaskId find_task(Database& store, std::string_view name_or_id);

/// As `; did you mean "x"?`, or empty if no task's name is close.
std::string suggestion_for(Database& store, std::string_view name);

/// A new schedule or action takes the place of the row's old one.
void assign(OwnedRow& row, const Assignments& assignments);

/// As `save_task`, but writes nothing.
Task check_task(Database& store, const Host& host, const TaskRow& row);

/// Inserts the row, or updates it if it has an id. Throws InvalidValue, naming the column, if `host` could
/// not run it.
Task save_task(Database& store, const Host& host, OwnedRow& row);

}  // namespace tickd
