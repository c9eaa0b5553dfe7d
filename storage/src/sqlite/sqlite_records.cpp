#include "sqlite/sqlite_records.hpp"

#include <fmt/format.h>

#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd::sqlite {
namespace {

constexpr std::string_view kById = "run.id = ?1";
constexpr std::string_view kAny = "?1 IS NULL";
constexpr std::string_view kAnyFailure =
    "?1 IS NULL AND run.id IN (SELECT id FROM run WHERE status BETWEEN 3 AND 5)";
constexpr std::string_view kTaskFailure = "task_key = ?1 AND status BETWEEN 3 AND 5";
// The chain of finished runs, the failures that have outlived it, and the open runs.
constexpr std::string_view kOfTask = R"(run.id IN (
    WITH RECURSIVE chain(id) AS (SELECT last_finished_run FROM progress WHERE key = ?1
                                 UNION ALL SELECT previous FROM run JOIN chain USING (id) LIMIT ?2)
    SELECT id FROM chain
    UNION SELECT id FROM run WHERE task_key = ?1 AND status BETWEEN 3 AND 5
    UNION SELECT run_id FROM open_run WHERE task_key = ?1))";

std::vector<RunRecord> read_records(Query& query) {
  std::vector<RunRecord> records;
  while (query.next()) {
    auto& [key, task_id, task, run] = records.emplace_back();
    query.into(key, task_id, task, run.id, run.scheduled_at, run.started_at, run.finished_at, run.attempt,
               run.status, run.exit_code, run.slots, run.detail, run.origin);
  }
  return records;
}

}  // namespace

Query& SqliteRecords::select_where(std::string_view condition) {
  return queries_
      .try_emplace(condition, connection_,
                   fmt::format(R"(
      SELECT key, coalesce(task_id, former_id), coalesce(name, former_name), run.id, scheduled_at, started_at, finished_at,
             attempt, status, exit_code, slots, detail, origin
      FROM run CROSS JOIN progress ON key = task_key WHERE {} ORDER BY run.id DESC LIMIT ?2)",
                               condition))
      .first->second;
}

std::vector<RunRecord> SqliteRecords::runs(const RunFilter& filter) {
  const std::string_view failures = filter.task ? kTaskFailure : kAnyFailure;
  const std::string_view all = filter.task ? kOfTask : kAny;
  return read_records(select_where(filter.failures_only ? failures : all).with(filter.task, filter.limit));
}

std::optional<RunRecord> SqliteRecords::find_run(RunId id) {
  const std::vector<RunRecord> found = read_records(select_where(kById).with(id, 1));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Output SqliteRecords::output_of(RunId id) {
  Output output;
  Query query(connection_, "SELECT bytes, cut_at, cut_bytes FROM output WHERE run_id = ?");
  if (query.with(id).next()) query.into(output.bytes, output.cut_at, output.cut_bytes);
  return output;
}

std::vector<Service> SqliteRecords::services() {
  std::vector<Service> all;
  Query query(connection_, "SELECT started_at, seen_at, stopped FROM service ORDER BY id");
  for (query.with(); query.next();) {
    Service& service = all.emplace_back();
    query.into(service.started_at, service.seen_at, service.stopped);
  }
  return all;
}

std::vector<NodeRecord> SqliteRecords::nodes() {
  std::vector<NodeRecord> all;
  Query query(connection_, "SELECT name, started_at, refused_at, refusal FROM node ORDER BY name");
  for (query.with(); query.next();) {
    NodeRecord& node = all.emplace_back();
    query.into(node.name, node.started_at, node.refused_at, node.refusal);
  }
  return all;
}

void SqliteRecords::note_refusal(std::string_view node, std::string_view why, Instant now) {
  connection_.roll_back();
  Query(connection_, "UPDATE node SET refused_at = ?, refusal = ? WHERE name = ?").with(now, why, node).run();
}

std::optional<Host> SqliteRecords::last_host() {
  Query query(connection_,
              "SELECT default_zone, on_failure, handlers FROM tickd_state_meta WHERE default_zone NOT NULL");
  if (!query.with().next()) return std::nullopt;
  const auto zone = query.take<std::string>();
  Host host{.default_zone = zone.starts_with('/') ? Zone::system() : Zone::named(zone),
            .on_failure = query.take<std::string>()};
  if (const auto lines = query.take<std::optional<std::string>>()) {
    const std::vector<std::string_view> names = split_list(*lines, '\n');
    host.handlers.emplace(names.begin(), names.end());
  }
  return host;
}

void SqliteRecords::begin_service(const Host& host, Instant now) {
  constexpr int kMostKept = 1000;
  const std::string lines = host.handlers ? fmt::format("{}\n", fmt::join(*host.handlers, "\n")) : "";
  WriteTransaction transaction(connection_);
  Query(connection_, "UPDATE tickd_state_meta SET default_zone = ?, on_failure = ?, handlers = ?")
      .with(TextOrNull{host.default_zone.name()}, TextOrNull{host.on_failure}, TextOrNull{lines})
      .run();
  // A daemon that died was alive for its last run, which may be later than its last note.
  connection_.execute(R"(
      UPDATE service SET seen_at = max(seen_at, coalesce((SELECT coalesce(finished_at, started_at) FROM run ORDER BY id DESC), 0))
      WHERE id = (SELECT max(id) FROM service) AND NOT stopped)");
  Query(connection_, "INSERT INTO service (started_at, seen_at, stopped) VALUES (?1, ?1, 0)").with(now).run();
  Query(connection_, "DELETE FROM service WHERE id <= last_insert_rowid() - ?").with(kMostKept).run();
  Query(connection_, "INSERT OR REPLACE INTO node (name, started_at) VALUES ('', ?)").with(now).run();
  transaction.commit();
}

void SqliteRecords::note_service(Instant now, bool stopped) {
  connection_.roll_back();
  Query(connection_, "UPDATE service SET seen_at = ?, stopped = ? WHERE id = (SELECT max(id) FROM service)")
      .with(now, stopped)
      .run();
}

}  // namespace tickd::sqlite
