#pragma once

#include "postgres/connection.hpp"

namespace tickd::postgres {

/// How many of migrations/postgres/triggers.sql are on `tasks`.
inline constexpr int kTaskTriggerCount = 6;

/// Throws StoreError unless the database is at this release's version.
void check_schema(Connection& connection);

/// False if a table is in use.
bool try_to_restore_triggers(Connection& connection);

}  // namespace tickd::postgres
