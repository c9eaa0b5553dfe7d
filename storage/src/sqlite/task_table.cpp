#include "sqlite/task_table.hpp"

#include <fmt/core.h>

namespace tickd::sqlite {
namespace {

std::string select_rows(std::string_view where) {
  std::string columns = "id";
  for (const ColumnInfo& column : kColumns) columns += fmt::format(", {}", column.name);
  return fmt::format("SELECT {} FROM tasks WHERE {}", columns, where);
}

}  // namespace

TaskTable::TaskTable(Connection& connection)
    : by_id_(connection, select_rows("id = ?")),
      from_id_(connection, select_rows("id >= ? ORDER BY id")),
      by_name_(connection, "SELECT id FROM tasks WHERE name = ?1 OR name = CAST(?1 AS BLOB)"),
      highest_id_(connection, "SELECT max(id) FROM tasks") {}

const TaskRow* TaskTable::read(Query& query) {
  if (!query.next()) return nullptr;
  row_.id = query.take<TaskId>();
  for (std::string_view& value : row_.values) value = query.take<std::string_view>();
  return &row_;
}

}  // namespace tickd::sqlite
