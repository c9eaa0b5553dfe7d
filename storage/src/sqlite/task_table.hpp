#pragma once

#include "sqlite/connection.hpp"
#include "tickd/engine/columns.hpp"

namespace tickd::sqlite {

/// Reads rows of `tasks`. A row that it returns lasts until the next call.
class TaskTable {
 public:
  explicit TaskTable(Connection& connection);

  const TaskRow* find(TaskId id) { return read(by_id_.with(id)); }
  std::optional<TaskId> id_named(std::string_view name) { return by_name_.with(name).first<TaskId>(); }
  std::optional<TaskId> highest_id() { return highest_id_.with().first<TaskId>(); }

  const TaskRow* first_from(TaskId id) { return read(from_id_.with(id)); }
  const TaskRow* next() { return read(from_id_); }

 private:
  const TaskRow* read(Query& query);

  Query by_id_;
  Query from_id_;
  Query by_name_;
  Query highest_id_;
  TaskRow row_;
};

}  // namespace tickd::sqlite
