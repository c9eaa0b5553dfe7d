#include "sql/migrations.hpp"

#include <fmt/format.h>

namespace tickd::sql {

void refuse(const Connection& connection, std::string_view why) {
  throw StoreError(fmt::format("{} {}", connection.name(), why));
}

std::size_t Schema::version_in(Connection& connection) const {
  if (!connection.has_table(meta_table)) return 0;
  const auto version =
      Query(connection, fmt::format("SELECT schema_version FROM {}", meta_table)).with().first<std::size_t>();
  if (!version)
    refuse(connection, fmt::format("has lost the row of its {} table; restore it from a backup", meta_table));
  if (*version > migrations.size()) {
    refuse(connection,
           fmt::format("is from a newer tickd (schema version {}; this one knows {}); upgrade tickd",
                       *version, migrations.size()));
  }
  return *version;
}

void Schema::require_in(Connection& connection) const {
  const std::size_t version = version_in(connection);
  if (version == migrations.size()) return;
  if (version > 0)
    throw StoreOutdated(connection.name() +
                        " is from an older tickd; tickd reload or tickd init upgrades it");
  refuse(connection, fmt::format("is not a tickd {}; tickd init makes one", kind));
}

std::size_t Schema::migrate(Connection& connection) const {
  const std::size_t version = version_in(connection);
  for (const char* text : migrations.subspan(version)) connection.execute(text);
  connection.execute(fmt::format("UPDATE {} SET schema_version = {}", meta_table, migrations.size()));
  return version;
}

}  // namespace tickd::sql
