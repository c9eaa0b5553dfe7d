#pragma once

#include "postgres/connection.hpp"
#include "sql/sql_editor.hpp"
#include "tickd/escape.hpp"

namespace tickd::postgres {

class PostgresEditor final : public sql::SqlEditor {
 public:
  explicit PostgresEditor(Connection& connection)
      : SqlEditor(connection, {.like = "ILIKE", .after_insert = "RETURNING id"}), session_(connection) {}

  void transact(const std::function<bool()>& work) override {
    sql::WriteTransaction transaction(session_);
    // One writer at a time, since an edit writes back the whole row that it read. Nodes go on reading.
    session_.execute("LOCK tasks IN SHARE ROW EXCLUSIVE MODE");
    if (work()) transaction.commit();
  }

 private:
  void add_value(sql::Values& values, Column column, std::string_view value) override {
    if (!is_utf8(value) || value.find('\0') != std::string_view::npos)
      throw InvalidValue(std::string(info(column).name) +
                         ": PostgreSQL holds only UTF-8 text with no NUL character");
    values.add_text(value);
  }

  std::vector<TaskId> run(Query& write, std::size_t /*rows*/) override {
    session_.execute("SAVEPOINT edit");
    try {
      std::vector<TaskId> ids = write.all<TaskId>();
      session_.execute("RELEASE edit");
      return ids;
    } catch (const sql::Refusal&) {
      session_.execute("ROLLBACK TO edit; RELEASE edit");
      throw;
    }
  }

  Connection& session_;
};

}  // namespace tickd::postgres
