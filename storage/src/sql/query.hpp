#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "tickd/engine/store.hpp"

// What SQLite and PostgreSQL have in common, so that a query that suits both is written once.
namespace tickd::sql {

/// The database works, and will not have these values.
class Refusal : public StoreError {
 public:
  using StoreError::StoreError;
};

/// Text that is stored as NULL when empty.
struct TextOrNull {
  std::string_view text;
};

struct Blob {
  std::string_view bytes;
};

/// Takes values one after another. Texts must live until they have been sent.
class Values {
 public:
  virtual ~Values() = default;

  virtual void add_null() = 0;
  virtual void add_number(std::int64_t number) = 0;
  virtual void add_text(std::string_view text) = 0;
  virtual void add_blob(std::string_view bytes) = 0;

  template <class... Each>
  void add(const Each&... values) {
    (put(values), ...);
  }

 private:
  void put(std::nullopt_t /*null*/) { add_null(); }
  void put(std::string_view text) { add_text(text); }
  void put(Blob blob) { add_blob(blob.bytes); }
  void put(TextOrNull value) { value.text.empty() ? add_null() : add_text(value.text); }
  void put(Duration duration) { add_number(duration.count()); }
  void put(Instant instant) { put(instant.time_since_epoch()); }

  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  void put(T number) {
    add_number(static_cast<std::int64_t>(number));
  }

  template <class T>
  void put(const std::optional<T>& value) {
    value ? put(*value) : add_null();
  }
};

/// A driver's prepared statement. Its values are its parameters.
class Statement : public Values {
 public:
  /// Lets go of the rows and the parameters.
  virtual void rewind() = 0;
  virtual bool next() = 0;
  virtual std::optional<std::int64_t> number(int column) = 0;
  virtual std::optional<std::string_view> text(int column) = 0;
};

/// All that fails through it throws a StoreError that names the database.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Parameters are written `?` or `?1`.
  virtual std::unique_ptr<Statement> prepare(const std::string& sql) = 0;
  virtual void execute(const std::string& sql) = 0;
  virtual void begin_writing() = 0;

  /// Ends the open transaction, if there is one, keeping nothing.
  virtual void roll_back() noexcept = 0;

  virtual bool has_table(std::string_view name) = 0;
  [[nodiscard]] virtual const std::string& name() const = 0;
};

/// Rolls back unless committed.
class WriteTransaction {
 public:
  explicit WriteTransaction(Connection& connection) : connection_(connection) {
    connection.roll_back();
    connection.begin_writing();
  }

  WriteTransaction(const WriteTransaction&) = delete;
  WriteTransaction& operator=(const WriteTransaction&) = delete;
  ~WriteTransaction() { connection_.roll_back(); }

  void commit() { connection_.execute("COMMIT"); }

 private:
  Connection& connection_;
};

/// A statement that binds and reads tickd's own types. It is prepared on first use.
class Query {
 public:
  Query(Connection& connection, std::string sql) : connection_(connection), sql_(std::move(sql)) {}

  /// Starts afresh with these parameters. Texts must live until the last `next`.
  template <class... Each>
  Query& with(const Each&... values) {
    if (!statement_) statement_ = connection_.prepare(sql_);
    finish();
    return also(values...);
  }

  /// Binds further parameters.
  template <class... Each>
  Query& also(const Each&... values) {
    statement_->add(values...);
    return *this;
  }

  Values& parameters() { return *statement_; }

  /// Moves to the next row, and to its first column.
  bool next() {
    column_ = 0;
    return statement_->next();
  }

  /// For a statement with no rows.
  void run() { next(); }

  /// Lets go of the current row, and so of its snapshot.
  void finish() { statement_->rewind(); }

  /// Reads the next column. NULL reads as zero or empty, and a `string_view` lasts until the next row.
  template <class T>
  T take() {
    return read(std::type_identity<T>{});
  }

  /// Reads the next columns into `values`.
  template <class... Each>
  void into(Each&... values) {
    ((values = take<Each>()), ...);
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
  template <class T>
  T read(std::type_identity<T> /*type*/) {
    return take<std::optional<T>>().value_or(T{});
  }

  template <class T>
  std::optional<T> read(std::type_identity<std::optional<T>> /*type*/) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      return std::optional<T>(statement_->text(column_++));
    } else {
      const std::optional<std::int64_t> number = statement_->number(column_++);
      if (!number) return std::nullopt;
      if constexpr (std::is_same_v<T, Instant>) {
        return Instant{Duration{*number}};
      } else {
        return static_cast<T>(*number);
      }
    }
  }

  Connection& connection_;
  std::string sql_;
  std::unique_ptr<Statement> statement_;
  int column_ = 0;
};

}  // namespace tickd::sql
