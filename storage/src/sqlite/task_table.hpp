#pragma once

#include "sql/task_rows.hpp"
#include "sqlite/connection.hpp"
#include "tickd/engine/columns.hpp"
#include "tickd/engine/store.hpp"

namespace tickd::sqlite {

class TaskTable final : public sql::TaskRows {
 public:
  explicit TaskTable(Connection& connection);
  TaskTable(const TaskTable&) = delete;
  TaskTable& operator=(const TaskTable&) = delete;

  const TaskRow* find(TaskId id) override { return read(by_id_.with(id), found_); }
  std::optional<TaskId> id_named(std::string_view name) override {
    return by_name_.with(name).first<TaskId>();
  }
  std::optional<TaskId> highest_id() { return highest_id_.with().first<TaskId>(); }

  bool has_chains() override { return has_chains_.with().first<bool>().has_value(); }
  std::vector<Follower> followers_of(std::string_view name) override {
    return sql::read_followers(followers_.with(name));
  }

  const TaskRow* first_from(TaskId id, std::size_t /*limit*/) override {
    return read(from_id_.with(id), scanned_);
  }
  const TaskRow* next() override { return read(from_id_, scanned_); }

 private:
  struct Buffer {
    std::array<std::string, kColumns.size()> texts;
    TaskRow row;
  };

  const TaskRow* read(Query& query, Buffer& buffer) {
    filling_ = &buffer;
    return query.next() ? &buffer.row : nullptr;
  }

  /// The queries pass each row to this SQL function, which costs a third less than asking for each column in
  /// turn.
  static void take_row(sqlite3_context* context, int count, sqlite3_value** values);

  Query by_id_;
  Query from_id_;
  Query by_name_;
  Query highest_id_;
  Query has_chains_;
  Query followers_;
  Buffer found_;
  Buffer scanned_;
  Buffer* filling_ = nullptr;
};

}  // namespace tickd::sqlite
