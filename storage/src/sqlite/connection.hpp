#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>

#include "tickd/schedule/time.hpp"

namespace tickd::sqlite {

class Query;

/// An open database file. All that fails through it throws a StoreError that names the file.
class Connection {
 public:
  /// The file must exist. `path` may be a `file:` URI or `:memory:`.
  explicit Connection(const std::string& path);

  [[nodiscard]] sqlite3* handle() const { return database_.getHandle(); }
  [[nodiscard]] const std::string& path() const { return database_.getFilename(); }
  [[nodiscard]] bool in_transaction() const { return sqlite3_get_autocommit(handle()) == 0; }
  [[nodiscard]] std::int64_t changed_rows() const { return sqlite3_changes(handle()); }

  void execute(const std::string& sql);
  void wait_for_locks(Duration limit) { database_.setBusyTimeout(static_cast<int>(limit.count())); }
  void use_wal();
  void check_integrity();
  bool has_table(const char* name);

  /// Writes a snapshot to a new file, for owner and group only.
  void copy_to(const std::string& path);

  /// Ends the open transaction, if there is one, keeping nothing.
  void roll_back() noexcept;

  /// The -wal may not be this file's any more, so closing must not fold it in.
  void leave_wal_on_close() const;

  /// Throws the error of the last call.
  [[noreturn]] void fail() const;

 private:
  SQLite::Database database_;
};

/// Takes the write lock, and rolls back unless committed.
class WriteTransaction {
 public:
  explicit WriteTransaction(Connection& connection) : connection_(connection) {
    connection.roll_back();
    connection.execute("BEGIN IMMEDIATE");
  }
  WriteTransaction(const WriteTransaction&) = delete;
  WriteTransaction& operator=(const WriteTransaction&) = delete;
  ~WriteTransaction() { connection_.roll_back(); }

  void commit() { connection_.execute("COMMIT"); }

 private:
  Connection& connection_;
};

/// Text that is stored as NULL when empty.
struct TextOrNull {
  std::string_view text;
};

struct Blob {
  std::string_view bytes;
};

/// A BLOB reads as its bytes, and NULL as empty.
inline std::string_view text_of(sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return {};
  const void* bytes = type == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
  return {static_cast<const char*>(bytes), static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

/// A prepared statement that binds and reads tickd's own types. SQLiteCpp's would copy a `shared_ptr` for
/// every column and a string for every text, which a million rows cannot afford. It is prepared on first use.
class Query {
 public:
  Query(Connection& connection, std::string sql) : connection_(connection), sql_(std::move(sql)) {}

  /// Starts afresh with these parameters. Texts must live until the last `next`.
  template <class... Values>
  Query& with(const Values&... values) {
    restart();
    (bind(values), ...);
    return *this;
  }

  /// Binds further parameters.
  template <class... Values>
  Query& also(const Values&... values) {
    (bind(values), ...);
    return *this;
  }

  /// Moves to the next row, and to its first column.
  bool next();

  /// For a statement with no rows.
  void run() { next(); }

  /// Lets go of the current row, and so of its snapshot.
  void finish() { sqlite3_reset(statement_.get()); }

  /// Reads the next column. A `string_view` lasts until the next row.
  template <class T>
  T take() {
    return convert(sqlite3_column_value(statement_.get(), column_++), std::type_identity<T>{});
  }

  /// Reads the next columns into `values`.
  template <class... Values>
  void into(Values&... values) {
    ((values = take<Values>()), ...);
  }

  /// The first column of the first row.
  template <class T>
  std::optional<T> first() {
    if (!next()) return std::nullopt;
    auto value = take<std::optional<T>>();
    finish();
    return value;
  }

  /// The first column of every row.
  template <class T>
  std::vector<T> all() {
    std::vector<T> values;
    while (next()) values.push_back(take<T>());
    return values;
  }

 private:
  void restart();
  void check(int code) const {
    if (code != SQLITE_OK) connection_.fail();
  }

  void bind(std::nullopt_t /*null*/) { check(sqlite3_bind_null(statement_.get(), ++parameter_)); }
  void bind(std::string_view text);
  void bind(Blob blob);
  void bind(TextOrNull value) { value.text.empty() ? bind(std::nullopt) : bind(value.text); }
  void bind(Duration duration) { bind(duration.count()); }
  void bind(Instant instant) { bind(instant.time_since_epoch()); }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void bind(T number) {
    check(sqlite3_bind_int64(statement_.get(), ++parameter_, static_cast<std::int64_t>(number)));
  }

  template <class T>
  void bind(const std::optional<T>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }

  template <class T>
  static T convert(sqlite3_value* value, std::type_identity<T> /*type*/) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      return T(text_of(value));
    } else if constexpr (std::is_same_v<T, Instant>) {
      return Instant{Duration{sqlite3_value_int64(value)}};
    } else {
      return static_cast<T>(sqlite3_value_int64(value));
    }
  }

  template <class T>
  static std::optional<T> convert(sqlite3_value* value, std::type_identity<std::optional<T>> /*type*/) {
    if (sqlite3_value_type(value) == SQLITE_NULL) return std::nullopt;
    return convert(value, std::type_identity<T>{});
  }

  Connection& connection_;
  std::string sql_;
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, &sqlite3_finalize};
  int parameter_ = 0;
  int column_ = 0;
};

}  // namespace tickd::sqlite
