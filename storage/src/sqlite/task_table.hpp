#pragma once

#include "sqlite/connection.hpp"
#include "tickd/engine/columns.hpp"

namespace tickd::sqlite {

/// Reads rows of `tasks`. A row that it returns lasts until the next call.
class TaskTable {
 public:
  explicit TaskTable(Connection& connection);
  TaskTable(const TaskTable&) = delete;
  TaskTable& operator=(const TaskTable&) = delete;

  const TaskRow* find(TaskId id) { return read(by_id_.with(id)); }
  std::optional<TaskId> id_named(std::string_view name) { return by_name_.with(name).first<TaskId>(); }
  std::optional<TaskId> highest_id() { return highest_id_.with().first<TaskId>(); }

  const TaskRow* first_from(TaskId id) { return read(from_id_.with(id)); }
  const TaskRow* next() { return read(from_id_); }

 private:
  const TaskRow* read(Query& query) { return query.next() ? &row_ : nullptr; }

  /// The queries pass each row to this SQL function, which costs a third less than asking for each column in
  /// turn.
  static void take_row(sqlite3_context* context, int count, sqlite3_value** values);

  Query by_id_;
  Query from_id_;
  Query by_name_;
  Query highest_id_;
  std::array<std::string, kColumns.size()> texts_;
  TaskRow row_;
};

}  // namespace tickd::sqlite
