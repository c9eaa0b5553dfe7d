#include "sqlite/task_table.hpp"

#include <fmt/core.h>

#include "sql/sql_editor.hpp"

namespace tickd::sqlite {
namespace {

std::string select_rows(std::string_view where) {
  return fmt::format("SELECT tickd_take_row({}) FROM tasks WHERE {}", sql::task_columns(), where);
}

}  // namespace

TaskTable::TaskTable(Connection& connection)
    : by_id_(connection, select_rows("id = ?")),
      from_id_(connection, select_rows("id >= ? ORDER BY id")),
      by_name_(connection, "SELECT id FROM tasks WHERE name = ?1 OR name = CAST(?1 AS BLOB)"),
      highest_id_(connection, "SELECT max(id) FROM tasks"),
      // These two are worded to match the index tickd_followers.
      has_chains_(
          connection,
          "SELECT 1 FROM tasks WHERE after_task <> '' AND trim(after_task, char(32, 9, 10, 13)) > ''"),
      followers_(
          connection,
          "SELECT id, name FROM tasks WHERE after_task <> '' AND trim(after_task, char(32, 9, 10, 13)) = ?") {
  const int code = sqlite3_create_function(connection.handle(), "tickd_take_row", 1 + kColumns.size(),
                                           SQLITE_UTF8 | SQLITE_DIRECTONLY, this, take_row, nullptr, nullptr);
  if (code != SQLITE_OK) connection.fail();
}

void TaskTable::take_row(sqlite3_context* context, int /*count*/, sqlite3_value** values) try {
  auto& [texts, row] = *static_cast<TaskTable*>(sqlite3_user_data(context))->filling_;
  row.id = sqlite3_value_int64(values[0]);
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    const std::string_view text = text_of(values[i + 1]).value_or("");
    row.values[i] = text.empty() ? text : std::string_view(texts[i] = text);
  }
} catch (const std::bad_alloc&) {
  sqlite3_result_error_nomem(context);
}

}  // namespace tickd::sqlite
