#pragma once

#include <unordered_map>

#include "postgres/connection.hpp"
#include "sql/task_rows.hpp"

namespace tickd::postgres {

/// Reads rows of `tasks` in few round trips.
class TaskTable final : public sql::TaskRows {
 public:
  /// One that `remembers` must be told of edits.
  TaskTable(Connection& connection, bool remembers);

  const TaskRow* find(TaskId id) override;
  std::optional<TaskId> id_named(std::string_view name) override;
  bool has_chains() override { return has_chains_.with().first<bool>().has_value(); }
  std::vector<Follower> followers_of(std::string_view name) override;
  const TaskRow* first_from(TaskId id, std::size_t limit) override;
  const TaskRow* next() override;

  /// Returns the names of those that are there.
  std::vector<std::string> prefetch(std::span<const TaskId> ids);
  void end_snapshot() noexcept { ahead_.clear(); }
  void note_edits();

 private:
  struct Buffer {
    TaskRow row;
    std::string input;
  };

  /// A large `input` is left out of the rows, and takes a trip of its own.
  static bool take_row(Query& query, TaskRow& row);
  const TaskRow* read(Query& query, Buffer& buffer);

  template <class Value, class Read>
  Value remembered(std::map<std::string, Value, std::less<>>& memory, std::string_view name, Read read_it);

  bool remembers_;
  Query by_id_;
  Query by_ids_;
  Query from_id_;
  Query input_;
  Query by_name_;
  Query has_chains_;
  Query followers_;
  Buffer found_;
  Buffer scanned_;
  std::unordered_map<TaskId, std::optional<TaskRow>> ahead_;  // Their texts are in `by_ids_`.
  std::map<std::string, std::optional<TaskId>, std::less<>> ids_by_name_;
  std::map<std::string, std::vector<Follower>, std::less<>> followers_by_name_;
};

}  // namespace tickd::postgres
