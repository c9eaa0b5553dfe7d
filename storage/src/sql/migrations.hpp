#pragma once

#include <span>

#include "sql/query.hpp"

namespace tickd::sql {

/// Numbered, forward-only SQL, and the table that says how far a database has come.
struct Schema {
  std::string_view kind;
  const char* meta_table;
  std::span<const char* const> migrations;

  /// 0 for a database without it. Throws StoreError for one from a newer tickd.
  std::size_t version_in(Connection& connection) const;

  /// Throws StoreError unless the database is at this release's version.
  void require_in(Connection& connection) const;

  /// Call it within a write transaction. Returns the version that the database had.
  std::size_t migrate(Connection& connection) const;
};

/// Throws a StoreError that reads as the database's name, and then `why`.
[[noreturn]] void refuse(const Connection& connection, std::string_view why);

}  // namespace tickd::sql
