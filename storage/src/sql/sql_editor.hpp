#pragma once

#include <map>

#include "sql/query.hpp"
#include "tickd/storage/task_editor.hpp"

namespace tickd::sql {

/// As `id, name, enabled, ...`.
std::string task_columns();

/// The part of an editor that is the same in every dialect.
class SqlEditor : public TaskEditor {
 public:
  struct Dialect {
    std::string_view like;  ///< The operator that ignores letter case.
    std::string_view after_insert;
  };

  SqlEditor(Connection& connection, Dialect dialect);

  TaskId insert(const TaskRow& row) final { return insert_all({&row, 1}).front(); }
  std::vector<TaskId> insert_all(std::span<const TaskRow> rows) final;
  void update(const TaskRow& row) final { write(update_, {&row, 1}); }
  void remove(TaskId id) final { delete_.with(id).run(); }
  std::vector<TaskId> rows_from(std::string_view source) final;
  Matches search(std::string_view text, TaskId after, std::size_t rows) final;
  std::vector<TaskId> lasting_rows(std::size_t limit) final;
  std::vector<std::string> values_of(Column column) final;
  std::vector<std::string> names_like(std::string_view name) final;
  std::int64_t add_pause(const Pause& pause) final;
  void end_pause(std::int64_t id, Instant now) final;
  std::int64_t add_request(const Summons& request) final;

 private:
  /// Binds a value that is not empty.
  virtual void add_value(Values& values, Column column, std::string_view value) = 0;

  /// Runs a write of `rows` rows, and returns their ids if it inserts. A refusal leaves the transaction
  /// going.
  virtual std::vector<TaskId> run(Query& write, std::size_t rows) = 0;

  std::vector<TaskId> write(Query& query, std::span<const TaskRow> rows);

  Connection& connection_;
  Dialect dialect_;
  std::map<std::size_t, Query> inserts_;  // By their number of rows.
  Query update_;
  Query delete_{connection_, "DELETE FROM tasks WHERE id = ?"};
};

}  // namespace tickd::sql
