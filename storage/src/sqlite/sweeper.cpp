#include "sqlite/sweeper.hpp"

#include <algorithm>

namespace tickd::sqlite {

Sweeper::Sweeper(Connection& connection)
    : connection_(connection),
      expire_tasks_(connection, R"(
          DELETE FROM progress
          WHERE key IN (SELECT key FROM progress WHERE deleted_at < ? AND open_runs = 0 LIMIT ?))"),
      // The newest row stays, so that its id is never handed out again.
      candidates_(connection, R"(
          SELECT id, task_key, status, ordinal, finished_at FROM run
          WHERE id > ? AND id < (SELECT max(id) FROM run) ORDER BY id LIMIT ?)"),
      finished_runs_(connection, "SELECT finished_runs FROM progress WHERE key = ?"),
      nth_last_failure_(connection, R"(
          SELECT id FROM run WHERE task_key = ? AND status BETWEEN 3 AND 5 ORDER BY id DESC LIMIT 1 OFFSET ? - 1)"),
      delete_runs_(connection, "DELETE FROM run WHERE id BETWEEN ? AND ?"),
      delete_output_(connection, "DELETE FROM output WHERE run_id BETWEEN ? AND ?") {}

bool Sweeper::has_expired(const Candidate& run, const Retention& retention, Instant now) {
  if (!run.ordinal) return false;  // It is still open.
  const auto [entry, is_new] = facts_.try_emplace(run.task);
  TaskFacts& task = entry->second;
  if (is_new) task.finished_runs = finished_runs_.with(run.task).first<std::int64_t>();
  if (!task.finished_runs || retention.is_too_old(run.finished_at, now)) return true;
  if (*task.finished_runs - *run.ordinal < retention.runs) return false;
  if (!is_failure(run.status) || retention.failures == 0) return true;
  if (!task.oldest_kept_failure) {
    task.oldest_kept_failure =
        nth_last_failure_.with(run.task, retention.failures).first<RunId>().value_or(0);
  }
  return run.id < *task.oldest_kept_failure;
}

Swept Sweeper::sweep(const Retention& retention, Instant now, std::int64_t limit) {
  WriteTransaction transaction(connection_);
  expire_tasks_.with(retention.deleted_before(now), limit).run();
  Swept swept{.deleted = connection_.changed_rows()};

  facts_.clear();
  std::vector<std::pair<RunId, RunId>> stretches;
  std::int64_t seen = 0;
  bool in_stretch = false;
  Candidate run;
  for (candidates_.with(swept_until_, limit); candidates_.next(); ++seen) {
    candidates_.into(run.id, run.task, run.status, run.ordinal, run.finished_at);
    const bool expired = has_expired(run, retention, now);
    if (expired && !in_stretch) stretches.emplace_back(run.id, run.id);
    if (expired) stretches.back().second = run.id;
    in_stretch = expired;
  }
  for (const auto& [first, last] : stretches) {
    delete_runs_.with(first, last).run();
    swept.deleted += connection_.changed_rows();
    delete_output_.with(first, last).run();
  }
  transaction.commit();

  swept.pass_ended = seen < limit;
  swept_until_ = swept.pass_ended ? 0 : run.id;
  return swept;
}

}  // namespace tickd::sqlite
