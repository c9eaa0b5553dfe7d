#pragma once

#include <map>

#include "sqlite/connection.hpp"
#include "tickd/storage/task_editor.hpp"

namespace tickd::sqlite {

class SqliteEditor final : public TaskEditor {
 public:
  explicit SqliteEditor(Connection& connection);

  void transact(const std::function<bool()>& work) override;
  TaskId insert(const TaskRow& row) override;
  std::vector<TaskId> insert_all(std::span<const TaskRow> rows) override;
  void update(const TaskRow& row) override;
  void remove(TaskId id) override { delete_.with(id).run(); }
  std::vector<TaskId> rows_from(std::string_view source) override;
  Matches search(std::string_view text, TaskId after, std::size_t rows) override;
  std::vector<TaskId> lasting_rows(std::size_t limit) override;
  std::vector<std::string> values_of(Column column) override;
  std::vector<std::string> names_like(std::string_view name) override;
  std::int64_t add_pause(const Pause& pause) override;
  void end_pause(std::int64_t id, Instant now) override;
  std::int64_t add_request(const Summons& request) override;

 private:
  void write(Query& query, std::span<const TaskRow> rows);

  Connection& connection_;
  std::map<std::size_t, Query> inserts_;  // By their number of rows.
  Query update_;
  Query delete_;
};

}  // namespace tickd::sqlite
