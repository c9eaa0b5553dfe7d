#include "sqlite/run_table.hpp"

namespace tickd::sqlite {

namespace {

/// One statement for this many rows finds the end of the table once, and takes little more than half the
/// time.
constexpr std::size_t kGroup = 32;

// OR FAIL spares SQLite a statement journal; any failure rolls back the whole batch anyway.
std::string insert_runs(std::size_t count) {
  std::string sql = R"(
      INSERT OR FAIL INTO run (id, status, ordinal, previous, started_at, finished_at, exit_code, detail,
                               task_key, scheduled_at, attempt, slots, origin) VALUES )";
  for (std::size_t i = 0; i < count; ++i) sql += "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?),";
  sql.pop_back();
  return sql;
}

}  // namespace

RunTable::RunTable(Connection& connection)
    : open_runs_(connection, R"(
          SELECT id, scheduled_at, started_at, attempt, status, detail, origin, not_before, waits_its_turn,
                 asked_wait, retry_of, alert, owner, process, mutex, timeout
          FROM open_run JOIN run ON id = run_id WHERE open_run.task_key = ? ORDER BY attempt = 1, id)"),
      claimed_slots_(connection, R"(
          WITH RECURSIVE chain(id) AS (SELECT ?2 UNION ALL SELECT previous FROM run JOIN chain USING (id))
          SELECT scheduled_at FROM run JOIN chain USING (id) WHERE started_at IS NOT NULL
          UNION SELECT scheduled_at FROM run WHERE task_key = ?1 AND status BETWEEN 3 AND 5
          UNION SELECT scheduled_at FROM open_run JOIN run ON id = run_id WHERE open_run.task_key = ?1)"),
      mutex_holder_(connection, "SELECT run_id, owner FROM open_run WHERE mutex = ?"),
      running_on_(connection, "SELECT DISTINCT task_key FROM open_run WHERE owner = ?"),
      adrift_(connection, "SELECT key FROM progress WHERE task_id IS NULL AND open_runs > 0"),
      last_id_(connection, "SELECT max(id) FROM run"),
      insert_(connection, insert_runs(1)),
      insert_group_(connection, insert_runs(kGroup)),
      update_(connection, R"(
          UPDATE OR FAIL run SET (status, ordinal, previous, started_at, finished_at, exit_code, detail)
                               = (?2, ?3, ?4, ?5, ?6, ?7, ?8)
          WHERE id = ?1)"),
      put_open_(connection, R"(
          INSERT INTO open_run (task_key, run_id, not_before, waits_its_turn, asked_wait, retry_of, alert,
                                owner, process, mutex, timeout)
          VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
          ON CONFLICT (task_key, run_id) DO UPDATE SET (not_before, owner, process, mutex, timeout) = (?3, ?8, ?9, ?10, ?11))"),
      delete_open_(connection, "DELETE FROM open_run WHERE task_key = ? AND run_id = ?"),
      put_output_(connection,
                  "INSERT OR REPLACE INTO output (run_id, cut_at, cut_bytes, bytes) VALUES (?, ?, ?, ?)") {}

std::vector<Run> RunTable::open_runs(TaskKey key) {
  std::vector<Run> runs;
  for (open_runs_.with(key); open_runs_.next();) {
    Run& run = runs.emplace_back();
    run.unsaved = false;
    open_runs_.into(run.id, run.scheduled_at, run.started_at, run.attempt, run.status, run.detail, run.origin,
                    run.not_before, run.waits_its_turn, run.asked_wait, run.retry_of, run.alert);
    if (!run.started_at) continue;
    Holding& holding = run.holding.emplace();
    open_runs_.into(holding.owner, holding.process, holding.mutex, holding.timeout);
  }
  return runs;
}

std::vector<Instant> RunTable::claimed_slots(const Progress& progress) {
  return claimed_slots_.with(progress.key, progress.last_finished_run).all<Instant>();
}

std::optional<RunTable::MutexHolder> RunTable::mutex_holder(std::string_view mutex) {
  if (!mutex_holder_.with(mutex).next()) return std::nullopt;
  MutexHolder holder;
  mutex_holder_.into(holder.run, holder.owner);
  mutex_holder_.finish();
  return holder;
}

void RunTable::bind_outcome(Query& query, const Run& run, std::optional<Link> link) {
  query.also(run.id, run.status);
  link ? query.also(link->ordinal, link->previous) : query.also(std::nullopt, std::nullopt);
  query.also(run.started_at, run.finished_at, run.exit_code, TextOrNull{run.detail});
}

void RunTable::write(TaskKey key, const Run& run, bool is_new, std::optional<Link> link) {
  if (const Output& output = run.output; !output.bytes.empty()) {
    put_output_.with(run.id, output.cut_at, output.cut_bytes, Blob{output.bytes}).run();
  }
  if (is_new) {
    to_insert_.push_back({.key = key, .run = &run, .link = link});
    return;
  }
  bind_outcome(update_.with(), run, link);
  update_.run();
}

void RunTable::finish_writing() {
  for (std::span<const NewRun> left = to_insert_; !left.empty();) {
    const std::size_t count = left.size() >= kGroup ? kGroup : 1;
    Query& query = (count == kGroup ? insert_group_ : insert_).with();
    for (const auto& [key, run, link] : left.first(count)) {
      bind_outcome(query, *run, link);
      query.also(key, run->scheduled_at, run->attempt, run->slots, run->origin);
    }
    query.run();
    left = left.subspan(count);
  }
}

void RunTable::write_open(TaskKey key, const Run& run, bool is_new) {
  write(key, run, is_new, std::nullopt);
  put_open_.with(key, run.id, run.not_before, run.waits_its_turn, run.asked_wait, run.retry_of,
                 TextOrNull{run.alert});
  if (const auto& holding = run.holding) {
    put_open_.also(std::string_view(holding->owner), TextOrNull{holding->process}, TextOrNull{holding->mutex},
                   holding->timeout);
  } else {
    put_open_.also(std::nullopt, std::nullopt, std::nullopt, std::nullopt);
  }
  put_open_.run();
}

void RunTable::write_finished(TaskKey key, const Run& run, bool is_new, Link link) {
  write(key, run, is_new, link);
  if (!is_new) delete_open_.with(key, run.id).run();
}

}  // namespace tickd::sqlite
