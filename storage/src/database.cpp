#include "tickd/storage/database.hpp"

#include "postgres/postgres.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd {

std::string database_name(const std::string& location) {
  return is_url(location) ? postgres::without_secrets(location) : DatabaseFiles(location).tasks.string();
}

std::unique_ptr<Database> Database::inspect(const std::string& location) {
  if (is_url(location)) return postgres::inspect(location);
  return SqliteStore::open(DatabaseFiles(location),
                           {.mode = SqliteOptions::Mode::inspect, .now = current_instant()});
}

void Database::prepare(const std::string& location) {
  is_url(location)
      ? postgres::migrate(location)
      : SqliteStore::open(DatabaseFiles(location), {.now = current_instant()})->check_integrity();
}

void Database::check_usable(const std::string& location) {
  is_url(location) ? postgres::check_usable(location) : SqliteStore::check_not_newer(DatabaseFiles(location));
}

}  // namespace tickd
