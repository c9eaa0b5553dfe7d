#include "sqlite/schema.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "embedded_sql.hpp"
#include "sql/migrations.hpp"
#include "tickd/engine/store.hpp"

namespace tickd::sqlite {
namespace {

using sql::refuse;
using sql::Schema;

constexpr Schema kTasks{.kind = "task file", .meta_table = "tickd_meta", .migrations = kTaskMigrations};
constexpr Schema kState{
    .kind = "state file", .meta_table = "tickd_state_meta", .migrations = kStateMigrations};

constexpr const char* kOurTriggers = "FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'tickd_*'";

/// Returns the version that the file had. `finish` runs in the same transaction.
std::size_t migrate(Connection& connection, const Schema& schema, void (*finish)(Connection&)) {
  connection.use_wal();
  if (schema.version_in(connection) == schema.migrations.size()) return schema.migrations.size();
  WriteTransaction transaction(connection);
  const std::size_t version = schema.migrate(connection);  // Another process may have got there first.
  if (finish != nullptr) finish(connection);
  transaction.commit();
  // So that a plain copy of the new file is whole.
  connection.execute("PRAGMA wal_checkpoint(TRUNCATE)");
  return version;
}

}  // namespace

bool migrate_task_file(Connection& connection) {
  if (kTasks.version_in(connection) == 0) {
    if (connection.has_table(kState.meta_table))
      refuse(connection, "is a state file; name the task file beside it");
    if (connection.has_table("tasks") && kTasks.version_in(connection) == 0) {
      refuse(connection, "has a tasks table that tickd did not make; use another file");
    }
  }
  return migrate(connection, kTasks, install_triggers) == 0;
}

void migrate_state_file(Connection& connection) {
  const bool has_tables = Query(connection, "SELECT 1 FROM sqlite_master").with().next();
  if (kState.version_in(connection) == 0 && has_tables) {
    refuse(connection, "is some other database, where tickd's state file should be; move it away");
  }
  migrate(connection, kState, nullptr);
}

void check_task_file(Connection& connection) {
  kTasks.require_in(connection);
  const auto present =
      Query(connection, "SELECT lower(name) FROM pragma_table_info('tasks')").with().all<std::string>();
  if (present.empty()) refuse(connection, "has no tasks table");
  const auto require = [&](std::string_view column) {
    if (std::ranges::find(present, column) != present.end()) return;
    refuse(
        connection,
        fmt::format("has no column {0} in its tasks table; put it back with ALTER TABLE tasks ADD COLUMN {0}",
                    column));
  };
  require("id");
  for (const ColumnInfo& column : kColumns) require(column.name);
}

void check_not_moved(Connection& connection) {
  if (const auto place = Query(connection, "SELECT moved_to FROM tickd_meta").with().first<std::string>())
    refuse(connection, fmt::format("has been moved to {}; give that as --db", *place));
}

void check_state_file(Connection& connection) { kState.require_in(connection); }

void check_not_newer(Connection& connection) {
  kTasks.version_in(connection);
  kState.version_in(connection);
}

void create_state_tables(Connection& connection) {
  for (const char* text : kState.migrations) connection.execute(text);
}

bool triggers_are_intact(Connection& connection) {
  // SQLite keeps a trigger's text as it was written, so each must be found in the script, and none be
  // missing.
  constexpr std::string_view kStart = "CREATE TRIGGER";
  std::string unmatched = kTaskTriggers;
  for (const std::string& text :
       Query(connection, fmt::format("SELECT sql {}", kOurTriggers)).with().all<std::string>()) {
    const std::size_t at = unmatched.find(text);
    if (at == std::string::npos) return false;
    unmatched.erase(at, text.size());
  }
  return unmatched.find(kStart) == std::string::npos;
}

void install_triggers(Connection& connection) {
  const std::string drops = fmt::format(R"(SELECT printf('DROP TRIGGER "%w"', name) {})", kOurTriggers);
  for (const std::string& drop : Query(connection, drops).with().all<std::string>()) connection.execute(drop);
  connection.execute(kTaskTriggers);
}

}  // namespace tickd::sqlite
