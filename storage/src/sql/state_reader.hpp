#pragma once

#include <vector>

#include "sql/state_rows.hpp"

namespace tickd::sql {

/// Reads what the engine needs of the state.
class StateReader {
 public:
  struct MutexHolder {
    RunId run = 0;
    std::string owner;
  };

  explicit StateReader(Connection& connection);

  std::optional<Progress> by_key(TaskKey key) { return with_open_runs(by_key_.with(key)); }
  std::optional<Progress> by_id(TaskId id) { return with_open_runs(by_id_.with(id)); }
  std::optional<Progress> by_name(std::string_view name) { return with_open_runs(by_name_.with(name)); }

  /// In order of task id.
  std::optional<ProgressRecord> first_from(TaskId id, std::size_t limit) {
    return next_progress(from_id_.with(id, limit));
  }
  std::optional<ProgressRecord> next() { return next_progress(from_id_); }

  std::vector<std::pair<TaskId, Instant>> due_by(Instant time, std::size_t limit);
  std::vector<Instant> claimed_slots(const Progress& progress) {
    return claimed_slots_.with(progress.key, progress.last_finished_run).all<Instant>();
  }
  std::optional<MutexHolder> mutex_holder(std::string_view mutex);
  std::vector<TaskKey> tasks_running_on(std::string_view node) {
    return running_on_.with(node).all<TaskKey>();
  }
  std::vector<TaskKey> tasks_adrift() { return adrift_.with().all<TaskKey>(); }
  std::vector<Summons> pending_summonses(std::size_t limit);

  /// Nothing for a state that has yet to be paired.
  std::optional<Provenance> provenance();

 private:
  std::optional<Progress> with_open_runs(Query& query);

  Connection& connection_;
  Query by_key_{connection_, select_progress("key = ?")};
  Query by_id_{connection_, select_progress("task_id = ?")};
  Query by_name_{connection_, select_progress("name = ?")};
  Query from_id_{connection_, select_progress("task_id >= ? ORDER BY task_id LIMIT ?")};
  Query open_runs_{connection_, select_open_runs("= ?")};
  Query claimed_slots_;
  Query mutex_holder_{connection_, "SELECT run_id, owner FROM open_run WHERE mutex = ?"};
  Query running_on_{connection_, "SELECT DISTINCT task_key FROM open_run WHERE owner = ?"};
  Query adrift_{connection_, "SELECT key FROM progress WHERE task_id IS NULL AND open_runs > 0"};
  Query summonses_{connection_,
                   "SELECT id, kind, task, task_id, scheduled_at, text FROM summons ORDER BY id LIMIT ?"};
};

}  // namespace tickd::sql
