#pragma once

#include <string>

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include "sql/query.hpp"

namespace tickd::sqlite {

using sql::Query;
using sql::TextOrNull;
using sql::WriteTransaction;

/// An open database file. Statements use SQLite's own calls: SQLiteCpp's would copy a `shared_ptr` for every
/// column and a string for every text, which a million rows cannot afford.
class Connection final : public sql::Connection {
 public:
  /// The file must exist. `path` may be a `file:` URI or `:memory:`.
  explicit Connection(const std::string& path);

  std::unique_ptr<sql::Statement> prepare(const std::string& text) override;
  void execute(const std::string& text) override;
  void begin_writing() override { execute("BEGIN IMMEDIATE"); }
  void roll_back() noexcept override;
  bool has_table(std::string_view table) override;
  [[nodiscard]] const std::string& name() const override { return path(); }

  [[nodiscard]] sqlite3* handle() const { return database_.getHandle(); }
  [[nodiscard]] const std::string& path() const { return database_.getFilename(); }
  [[nodiscard]] bool in_transaction() const { return sqlite3_get_autocommit(handle()) == 0; }
  [[nodiscard]] std::int64_t changed_rows() const { return sqlite3_changes(handle()); }

  void wait_for_locks(Duration limit) { database_.setBusyTimeout(static_cast<int>(limit.count())); }
  void use_wal();
  void check_integrity();

  /// Writes a snapshot to a new file, for owner and group only.
  void copy_to(const std::string& path);

  /// The -wal may not be this file's any more, so closing must not fold it in.
  void leave_wal_on_close() const;

  /// Throws the error of the last call.
  [[noreturn]] void fail() const;

 private:
  SQLite::Database database_;
};

/// A BLOB reads as its bytes.
inline std::optional<std::string_view> text_of(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return std::nullopt;
  const void* bytes = type == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
  return std::string_view(static_cast<const char*>(bytes),
                          static_cast<std::size_t>(sqlite3_value_bytes(value)));
}

}  // namespace tickd::sqlite
