#pragma once

#include "tickd/engine/task.hpp"

namespace tickd {

/// What serves a database: the daemon, or a program with handlers.
struct Host {
  Zone default_zone;       ///< For rows with no `timezone`,
  std::string on_failure;  ///< and no `on_failure`.
  /// Set for a program. It runs these and heartbeats, and nothing else.
  std::optional<std::vector<std::string>> handlers;
  bool can_mail = true;
  bool is_cluster = false;
  bool runs_anything = false;  ///< For checking rows when it is not known what will serve them.
};

/// A table of tasks.
class RowSource {
 public:
  virtual ~RowSource() = default;

  /// Null if there is none. Valid until the next call.
  virtual const TaskRow* row(TaskId id) = 0;
  virtual std::optional<TaskId> row_named(std::string_view name) = 0;
  /// Differs between databases, so that a fleet with one crontab does not pick the same random times.
  [[nodiscard]] virtual std::uint64_t seed() const = 0;
};

/// Parses a row, and checks it against its host and the tasks that it names.
Task read_task(const TaskRow& row, const Host& host, RowSource& rows);

}  // namespace tickd
