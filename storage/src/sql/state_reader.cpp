#include "sql/state_reader.hpp"

namespace tickd::sql {

StateReader::StateReader(Connection& connection)
    : connection_(connection), claimed_slots_(connection, R"(
          WITH RECURSIVE chain(id) AS (SELECT ?2 UNION ALL SELECT previous FROM run JOIN chain USING (id))
          SELECT scheduled_at FROM run JOIN chain USING (id) WHERE started_at IS NOT NULL
          UNION SELECT scheduled_at FROM run WHERE task_key = ?1 AND status BETWEEN 3 AND 5
          UNION SELECT scheduled_at FROM open_run JOIN run ON id = run_id WHERE open_run.task_key = ?1)") {}

std::optional<Progress> StateReader::with_open_runs(Query& query) {
  std::optional<ProgressRecord> record = next_progress(query);
  if (!record) return std::nullopt;
  if (record->has_open_runs) {
    for (open_runs_.with(record->progress.key); open_runs_.next();) {
      open_runs_.take<TaskKey>();
      record->progress.open.push_back(take_open_run(open_runs_));
    }
  }
  return std::move(record->progress);
}

std::vector<std::pair<TaskId, Instant>> StateReader::due_by(Instant time, std::size_t limit) {
  std::vector<std::pair<TaskId, Instant>> due;
  // The + keeps it from the index, which is slower than the table.
  Query query(connection_,
              "SELECT task_id, wake_at FROM progress WHERE wake_at <= ? AND +task_id IS NOT NULL LIMIT ?");
  for (query.with(time, limit); query.next();) {
    auto& [id, at] = due.emplace_back();
    query.into(id, at);
  }
  return due;
}

std::optional<StateReader::MutexHolder> StateReader::mutex_holder(std::string_view mutex) {
  if (!mutex_holder_.with(mutex).next()) return std::nullopt;
  MutexHolder holder;
  mutex_holder_.into(holder.run, holder.owner);
  mutex_holder_.finish();
  return holder;
}

std::vector<Summons> StateReader::pending_summonses(std::size_t limit) {
  std::vector<Summons> all;
  for (summonses_.with(limit); summonses_.next();) {
    Summons& summons = all.emplace_back();
    summonses_.into(summons.id, summons.kind, summons.task, summons.task_id, summons.scheduled_at,
                    summons.text);
  }
  return all;
}

std::optional<Provenance> StateReader::provenance() {
  Query query(
      connection_,
      "SELECT database_id, lost_at, last_id_at_loss FROM tickd_state_meta WHERE database_id IS NOT NULL");
  if (!query.with().next()) return std::nullopt;
  Provenance provenance;
  query.into(provenance.database_id, provenance.state_lost_at, provenance.last_id_at_loss);
  return provenance;
}

}  // namespace tickd::sql
