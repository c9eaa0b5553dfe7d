#pragma once

#include <numeric>

#include "sql/sql_editor.hpp"
#include "sqlite/connection.hpp"

namespace tickd::sqlite {

class SqliteEditor final : public sql::SqlEditor {
 public:
  explicit SqliteEditor(Connection& connection)
      : SqlEditor(connection, {.like = "LIKE"}), file_(connection) {}

  void transact(const std::function<bool()>& work) override {
    // Each write keeps a journal for its triggers to abort with, which would otherwise be set up as a file.
    file_.roll_back();
    file_.execute("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768");
    file_.execute("PRAGMA foreign_keys = ON");  // An application's tables may refer to tasks.
    WriteTransaction transaction(file_);
    if (work()) transaction.commit();
  }

 private:
  /// Other clients would cut a text short at a NUL.
  void add_value(sql::Values& values, Column /*column*/, std::string_view value) override {
    value.find('\0') == std::string_view::npos ? values.add_text(value) : values.add_blob(value);
  }

  std::vector<TaskId> run(Query& write, std::size_t rows) override {
    write.run();
    std::vector<TaskId> ids(rows);
    std::iota(ids.begin(), ids.end(), sqlite3_last_insert_rowid(file_.handle()) - (std::ssize(ids) - 1));
    return ids;
  }

  Connection& file_;
};

}  // namespace tickd::sqlite
