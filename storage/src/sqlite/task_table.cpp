#include "sqlite/task_table.hpp"

#include <fmt/core.h>

namespace tickd::sqlite {
namespace {

std::string select_rows(std::string_view where) {
  std::string columns;
  for (const ColumnInfo& column : kColumns) columns += fmt::format(", {}", column.name);
  return fmt::format("SELECT tickd_take_row(id{}) FROM tasks WHERE {}", columns, where);
}

}  // namespace

TaskTable::TaskTable(Connection& connection)
    : by_id_(connection, select_rows("id = ?")),
      from_id_(connection, select_rows("id >= ? ORDER BY id")),
      by_name_(connection, "SELECT id FROM tasks WHERE name = ?1 OR name = CAST(?1 AS BLOB)"),
      highest_id_(connection, "SELECT max(id) FROM tasks") {
  sqlite3_create_function(connection.handle(), "tickd_take_row", 1 + kColumns.size(),
                          SQLITE_UTF8 | SQLITE_DIRECTONLY, this, take_row, nullptr, nullptr);
}

void TaskTable::take_row(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  auto& table = *static_cast<TaskTable*>(sqlite3_user_data(context));
  table.row_.id = sqlite3_value_int64(values[0]);
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    const std::string_view text = text_of(values[i + 1]);
    table.row_.values[i] = text.empty() ? text : std::string_view(table.texts_[i] = text);
  }
}

}  // namespace tickd::sqlite
