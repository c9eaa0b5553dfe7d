#pragma once

#include "sqlite/connection.hpp"
#include "tickd/engine/progress.hpp"

namespace tickd::sqlite {

/// Reads and writes runs: `run`, `open_run` and `output`.
class RunTable {
 public:
  /// A finished run's place in its task's history.
  struct Link {
    std::int64_t ordinal = 0;
    RunId previous = 0;
  };

  struct MutexHolder {
    RunId run = 0;
    std::string owner;
  };

  explicit RunTable(Connection& connection);

  std::vector<Run> open_runs(TaskKey key);
  std::vector<Instant> claimed_slots(const Progress& progress);
  std::optional<MutexHolder> mutex_holder(std::string_view mutex);
  std::vector<TaskKey> tasks_running_on(std::string_view node) {
    return running_on_.with(node).all<TaskKey>();
  }
  std::vector<TaskKey> tasks_adrift() { return adrift_.with().all<TaskKey>(); }
  RunId last_id() { return last_id_.with().first<RunId>().value_or(0); }

  /// Writes go between these two, and the runs must stay in place until the second.
  void begin_writing() { to_insert_.clear(); }
  void finish_writing();

  /// `is_new` says that the run's id is not in the table yet.
  void write_open(TaskKey key, const Run& run, bool is_new);
  void write_finished(TaskKey key, const Run& run, bool is_new, Link link);

 private:
  struct NewRun {
    TaskKey key = 0;
    const Run* run = nullptr;
    std::optional<Link> link;
  };

  static void bind_outcome(Query& query, const Run& run, std::optional<Link> link);
  void write(TaskKey key, const Run& run, bool is_new, std::optional<Link> link);

  Query open_runs_;
  Query claimed_slots_;
  Query mutex_holder_;
  Query running_on_;
  Query adrift_;
  Query last_id_;
  Query insert_;
  Query insert_group_;
  Query update_;
  Query put_open_;
  Query delete_open_;
  Query put_output_;
  std::vector<NewRun> to_insert_;
};

}  // namespace tickd::sqlite
