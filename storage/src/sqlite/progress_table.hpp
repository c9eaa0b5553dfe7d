#pragma once

#include "sqlite/connection.hpp"
#include "tickd/engine/progress.hpp"

namespace tickd::sqlite {

/// Reads and writes `progress`, without the open runs.
class ProgressTable {
 public:
  struct Record {
    Progress progress;
    bool has_open_runs = false;
  };

  explicit ProgressTable(Connection& connection);

  std::optional<Record> by_key(TaskKey key) { return read(by_key_.with(key)); }
  std::optional<Record> by_id(TaskId id) { return read(by_id_.with(id)); }
  std::optional<Record> by_name(std::string_view name) { return read(by_name_.with(name)); }

  /// In order of task id.
  std::optional<Record> first_from(TaskId id) { return read(from_id_.with(id)); }
  std::optional<Record> next() { return read(from_id_); }

  std::vector<std::pair<TaskId, Instant>> due_by(Instant time, std::size_t limit);

  /// False if its version has moved, or its id or name is taken. Otherwise sets the new version and key.
  bool write(Progress& progress, bool with_footing);

 private:
  static std::optional<Record> read(Query& query);

  Connection& connection_;
  Query by_key_;
  Query by_id_;
  Query by_name_;
  Query from_id_;
  Query insert_;
  Query update_;
  Query update_with_footing_;
};

}  // namespace tickd::sqlite
