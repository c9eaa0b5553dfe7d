#pragma once

#include <unordered_map>

#include "postgres/connection.hpp"
#include "sql/state_rows.hpp"

namespace tickd::postgres {

/// The progress of a batch's tasks, read in one or two round trips. It also knows which have none.
class ProgressAhead {
 public:
  /// Null if the store has to be asked.
  using Answer = const std::optional<Progress>*;

  explicit ProgressAhead(Connection& connection);

  /// `names` are those of the rows with these ids.
  void read(std::span<const TaskId> ids, const std::vector<std::string>& names);
  void clear() noexcept;

  [[nodiscard]] Answer by_key(TaskKey key) const;
  [[nodiscard]] Answer by_id(TaskId id) const;
  [[nodiscard]] Answer by_name(std::string_view name) const;

 private:
  using Tasks = std::unordered_map<TaskKey, std::optional<Progress>>;

  Tasks read_tasks(std::span<const TaskId> ids);

  Query progress_;
  Query open_runs_;
  Tasks by_key_;  // Key 0 stands for none.
  std::unordered_map<TaskId, TaskKey> ids_;
  std::map<std::string, TaskKey, std::less<>> names_;
};

}  // namespace tickd::postgres
