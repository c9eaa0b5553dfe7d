#include "sqlite/schema.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "embedded_sql.hpp"
#include "tickd/engine/store.hpp"

namespace tickd::sqlite {
namespace {

struct Schema {
  std::string_view kind;
  const char* meta_table;
  std::span<const char* const> migrations;
};

constexpr Schema kTasks{.kind = "task", .meta_table = "tickd_meta", .migrations = kTaskMigrations};
constexpr Schema kState{.kind = "state", .meta_table = "tickd_state_meta", .migrations = kStateMigrations};

constexpr const char* kOurTriggers = "FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'tickd_*'";

[[noreturn]] void refuse(const Connection& connection, std::string_view why) {
  throw StoreError(fmt::format("{} {}", connection.path(), why));
}

/// 0 for a file without this schema.
std::size_t version_of(Connection& connection, const Schema& schema) {
  if (!connection.has_table(schema.meta_table)) return 0;
  const auto version = Query(connection, fmt::format("SELECT schema_version FROM {}", schema.meta_table))
                           .with()
                           .first<std::size_t>();
  if (!version)
    refuse(connection,
           fmt::format("has lost the row of its {} table; restore it from a backup", schema.meta_table));
  if (*version > schema.migrations.size()) {
    refuse(connection,
           fmt::format("is from a newer tickd (schema version {}; this one knows {}); upgrade tickd",
                       *version, schema.migrations.size()));
  }
  return *version;
}

void check_version(Connection& connection, const Schema& schema) {
  const std::size_t version = version_of(connection, schema);
  if (version == schema.migrations.size()) return;
  if (version > 0)
    throw StoreOutdated(connection.path() +
                        " is from an older tickd; tickd reload or tickd init upgrades it");
  refuse(connection, fmt::format("is not a tickd {} file; tickd init makes one", schema.kind));
}

/// Returns the version that the file had. `finish` runs in the same transaction.
std::size_t migrate(Connection& connection, const Schema& schema, void (*finish)(Connection&)) {
  connection.use_wal();
  if (version_of(connection, schema) == schema.migrations.size()) return schema.migrations.size();
  WriteTransaction transaction(connection);
  const std::size_t version = version_of(connection, schema);  // Another process may have got there first.
  for (const char* sql : schema.migrations.subspan(version)) connection.execute(sql);
  connection.execute(
      fmt::format("UPDATE {} SET schema_version = {}", schema.meta_table, schema.migrations.size()));
  if (finish != nullptr) finish(connection);
  transaction.commit();
  // So that a plain copy of the new file is whole.
  connection.execute("PRAGMA wal_checkpoint(TRUNCATE)");
  return version;
}

}  // namespace

bool migrate_task_file(Connection& connection) {
  if (version_of(connection, kTasks) == 0) {
    if (connection.has_table(kState.meta_table))
      refuse(connection, "is a state file; name the task file beside it");
    if (connection.has_table("tasks") && version_of(connection, kTasks) == 0) {
      refuse(connection, "has a tasks table that tickd did not make; use another file");
    }
  }
  return migrate(connection, kTasks, install_triggers) == 0;
}

void migrate_state_file(Connection& connection) {
  const bool has_tables = Query(connection, "SELECT 1 FROM sqlite_master").with().next();
  if (version_of(connection, kState) == 0 && has_tables) {
    refuse(connection, "is some other database, where tickd's state file should be; move it away");
  }
  migrate(connection, kState, nullptr);
}

void check_task_file(Connection& connection) {
  check_version(connection, kTasks);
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

void check_state_file(Connection& connection) { check_version(connection, kState); }

void check_not_newer(Connection& connection) {
  version_of(connection, kTasks);
  version_of(connection, kState);
}

void create_state_tables(Connection& connection) {
  for (const char* sql : kState.migrations) connection.execute(sql);
}

bool triggers_are_intact(Connection& connection) {
  // SQLite keeps a trigger's text as it was written, so each must be found in the script, and none be
  // missing.
  constexpr std::string_view kStart = "CREATE TRIGGER";
  std::string unmatched = kTaskTriggers;
  for (const std::string& sql :
       Query(connection, fmt::format("SELECT sql {}", kOurTriggers)).with().all<std::string>()) {
    const std::size_t at = unmatched.find(sql);
    if (at == std::string::npos) return false;
    unmatched.erase(at, sql.size());
  }
  return unmatched.find(kStart) == std::string::npos;
}

void install_triggers(Connection& connection) {
  const std::string drops = fmt::format(R"(SELECT printf('DROP TRIGGER "%w"', name) {})", kOurTriggers);
  for (const std::string& drop : Query(connection, drops).with().all<std::string>()) connection.execute(drop);
  connection.execute(kTaskTriggers);
}

}  // namespace tickd::sqlite
