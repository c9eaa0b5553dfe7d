#pragma once

#include <unordered_map>

#include "sqlite/connection.hpp"
#include "tickd/engine/store.hpp"

namespace tickd::sqlite {

/// Goes round the `run` table in order of id, deleting what has expired. Runs of one age lie side by side, so
/// this touches few pages, where pruning each task as it fires would touch one for every task.
class Sweeper {
 public:
  explicit Sweeper(Connection& connection);

  Swept sweep(const Retention& retention, Instant now, std::int64_t limit);

 private:
  struct Candidate {
    RunId id = 0;
    TaskKey task = 0;
    Status status = Status::waiting;
    std::optional<std::int64_t> ordinal;
    Instant finished_at;
  };

  struct TaskFacts {
    std::optional<std::int64_t> finished_runs;  // Nothing if the task has expired.
    std::optional<RunId> oldest_kept_failure;
  };

  bool has_expired(const Candidate& run, const Retention& retention, Instant now);

  Connection& connection_;
  Query expire_tasks_;
  Query candidates_;
  Query finished_runs_;
  Query nth_last_failure_;
  Query delete_runs_;
  Query delete_output_;
  RunId swept_until_ = 0;
  std::unordered_map<TaskKey, TaskFacts> facts_;  // For one slice.
};

}  // namespace tickd::sqlite
