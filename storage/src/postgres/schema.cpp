#include "postgres/schema.hpp"

#include "embedded_sql.hpp"
#include "postgres/postgres.hpp"
#include "sql/migrations.hpp"

namespace tickd::postgres {
namespace {

constexpr sql::Schema kSchema{
    .kind = "database", .meta_table = "tickd_state.tickd_state_meta", .migrations = kPostgresMigrations};

bool is_current(Connection& connection) {
  return kSchema.version_in(connection) == kSchema.migrations.size();
}

}  // namespace

void migrate(const std::string& url) {
  Connection connection(url, Connection::Role::person);
  if (is_current(connection)) return;
  // For the session, so that what follows sees the tables that another has made meanwhile.
  connection.execute("SET lock_timeout = 0; SELECT pg_advisory_lock(hashtext('tickd migration'))");
  if (is_current(connection)) return;
  if (kSchema.version_in(connection) == 0 && connection.has_table("tasks"))
    sql::refuse(connection, "has a tasks table that tickd did not make; use another database");
  sql::WriteTransaction transaction(connection);
  kSchema.migrate(connection);
  connection.execute(kPostgresRoutines);
  connection.execute(kPostgresTriggers);
  transaction.commit();
}

void check_schema(Connection& connection) { kSchema.require_in(connection); }
void check_usable(const std::string& url) {
  Connection connection(url, Connection::Role::node);
  kSchema.version_in(connection);
}

bool try_to_restore_triggers(Connection& connection) {
  try {
    // As one request, so that no lock outlasts it.
    connection.execute(std::string("SET LOCAL lock_timeout = '20ms';") + kPostgresTriggers);
    return true;
  } catch (const StoreError&) {
    return false;
  }
}

}  // namespace tickd::postgres
