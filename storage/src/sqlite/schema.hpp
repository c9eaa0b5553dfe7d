#pragma once

#include "sqlite/connection.hpp"

// Creating, migrating and checking the two files. A schema from a newer tickd is refused, and left as it is.
namespace tickd::sqlite {

/// Brings a task file up to date, beside any tables of an application's. True if it had no tickd tables.
bool migrate_task_file(Connection& connection);
void migrate_state_file(Connection& connection);

/// Throws StoreError unless the file is at this release's version, and a task file's table has every column.
void check_task_file(Connection& connection);
void check_state_file(Connection& connection);

void check_not_newer(Connection& connection);
void check_not_moved(Connection& connection);

/// For an empty database in memory.
void create_state_tables(Connection& connection);

bool triggers_are_intact(Connection& connection);

/// Call within a write transaction.
void install_triggers(Connection& connection);

}  // namespace tickd::sqlite
