#include "sql/sql_records.hpp"

#include <fmt/format.h>

#include "tickd/error.hpp"
#include "tickd/escape.hpp"
#include "tickd/text.hpp"

namespace tickd::sql {
namespace {

// Each takes a run's id as ?1, and a limit as ?2.
constexpr std::string_view kById = "run.id = ?1 LIMIT ?2";
constexpr std::string_view kAny = "run.id < ?1 ORDER BY run.id DESC LIMIT ?2";
constexpr std::string_view kAnyFailure =
    "run.id IN (SELECT id FROM run WHERE status BETWEEN 3 AND 5 AND id < ?1 ORDER BY id DESC LIMIT ?2) "
    "ORDER BY run.id DESC";
constexpr std::string_view kTaskFailure =
    "run.id < ?1 AND task_key = ?3 AND status BETWEEN 3 AND 5 ORDER BY run.id DESC LIMIT ?2";
constexpr std::string_view kOpen =
    "run.id IN (SELECT run_id FROM open_run WHERE task_key = ?3 AND run_id < ?1) ORDER BY run.id DESC LIMIT "
    "?2";
constexpr std::string_view kChain = R"(run.id IN (
    WITH RECURSIVE chain(id, n) AS (SELECT CAST(?1 AS BIGINT), 1 UNION ALL SELECT previous, n + 1 FROM chain JOIN run USING (id) WHERE n < ?2)
    SELECT id FROM chain) ORDER BY ordinal DESC)";
constexpr std::string_view kFailuresBeforeOrdinal =
    "ordinal < ?1 AND task_key = ?3 AND status BETWEEN 3 AND 5 ORDER BY ordinal DESC LIMIT ?2";

/// Whether a node other than ?2 has a lease at ?1.
constexpr std::string_view kOthersServe = "EXISTS (SELECT 1 FROM node WHERE name <> ?2 AND lease_until > ?1)";

std::vector<RunRecord> read_records(Query& query) {
  std::vector<RunRecord> records;
  while (query.next()) {
    auto& [key, task_id, task, run, node] = records.emplace_back();
    query.into(key, task_id, task, run.id, run.scheduled_at, run.started_at, run.finished_at, run.attempt,
               run.status, run.exit_code, run.slots, run.detail, run.origin, node);
  }
  return records;
}

}  // namespace

Query& SqlRecords::select(std::string_view rest) {
  constexpr std::string_view kStart = R"(
      SELECT key, coalesce(task_id, former_id), coalesce(name, former_name), run.id, scheduled_at, started_at, finished_at,
             attempt, status, exit_code, slots, detail, origin, node
      FROM run CROSS JOIN progress WHERE key = task_key AND )";
  const auto found = queries_.find(rest);
  return (found != queries_.end()
              ? found
              : queries_.try_emplace(rest, connection_, fmt::format("{}{}", kStart, rest)).first)
      ->second;
}

std::vector<RunRecord> SqlRecords::runs(const RunFilter& filter) {
  const RunId below = filter.after != 0 ? filter.after : INT64_MAX;
  if (!filter.task)
    return read_records(select(filter.failures_only ? kAnyFailure : kAny).with(below, filter.limit));
  return filter.failures_only ? read_records(select(kTaskFailure).with(below, filter.limit, filter.task))
                              : runs_of(*filter.task, filter.after, filter.limit);
}

/// The open runs, then the chain of finished ones, then the failures that have outlived it.
std::vector<RunRecord> SqlRecords::runs_of(TaskKey key, RunId after, std::size_t limit) {
  std::vector<RunRecord> records;
  const auto add = [&](std::string_view rest, const auto& start, const auto&... more) {
    if (records.size() == limit) return std::size_t{0};
    std::vector<RunRecord> found = read_records(select(rest).with(start, limit - records.size(), more...));
    std::ranges::move(found, std::back_inserter(records));
    return found.size();
  };
  RunId head = 0;
  std::int64_t ordinal = 0;
  if (finished_.with(after, key).next()) {
    finished_.into(head, ordinal);
  } else if ((after == 0 || find_run(after)) && latest_.with(key).next()) {
    latest_.into(head, ordinal);
    add(kOpen, after != 0 ? after : INT64_MAX, key);
  }
  ordinal -= static_cast<std::int64_t>(add(kChain, head));
  if (ordinal > 1) add(kFailuresBeforeOrdinal, ordinal, key);
  return records;
}

std::optional<RunRecord> SqlRecords::find_run(RunId id) {
  std::vector<RunRecord> found = read_records(select(kById).with(id, 1));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

Tally SqlRecords::tally() {
  Tally tally;
  Query query(connection_,
              "SELECT count(owner), count(*) - count(owner), (SELECT count(*) FROM progress WHERE standing = "
              "2) FROM open_run");
  if (query.with().next()) query.into(tally.running, tally.waiting, tally.invalid);
  return tally;
}

std::vector<TaskId> SqlRecords::invalid_tasks(std::size_t limit) {
  return Query(connection_, "SELECT task_id FROM progress WHERE standing = 2 ORDER BY key LIMIT ?")
      .with(limit)
      .all<TaskId>();
}

std::vector<TaskId> SqlRecords::running_tasks() {
  return Query(connection_,
               "SELECT task_id FROM progress WHERE key IN (SELECT task_key FROM open_run WHERE owner IS NOT "
               "NULL)")
      .with()
      .all<TaskId>();
}

Output SqlRecords::output_of(RunId id) {
  Output output;
  Query query(connection_, "SELECT bytes, cut_at, cut_bytes FROM output WHERE run_id = ?");
  if (query.with(id).next()) query.into(output.bytes, output.cut_at, output.cut_bytes);
  return output;
}

std::vector<Service> SqlRecords::services() {
  std::vector<Service> all;
  Query query(connection_, "SELECT started_at, seen_at, stopped FROM service ORDER BY id");
  for (query.with(); query.next();) {
    Service& service = all.emplace_back();
    query.into(service.started_at, service.seen_at, service.stopped);
  }
  return all;
}

std::vector<NodeRecord> SqlRecords::nodes() {
  std::vector<NodeRecord> all;
  Query query(connection_, R"(
      SELECT name, pid, started_at, refused_at, refusal, labels, pid_space, lease_until, draining,
             (SELECT count(*) FROM open_run WHERE owner = name)
      FROM node ORDER BY name)");
  for (query.with(); query.next();) {
    NodeRecord& node = all.emplace_back();
    query.into(node.name, node.pid, node.started_at, node.refused_at, node.refusal, node.labels,
               node.pid_space, node.lease_until, node.is_draining, node.running);
  }
  return all;
}

void SqlRecords::note_refusal(std::string_view node, std::string_view why, Instant now) {
  connection_.roll_back();
  Query(connection_, "UPDATE node SET refused_at = ?, refusal = ? WHERE name = ?")
      .with(now, as_utf8(why), node)
      .run();
}

std::optional<Host> SqlRecords::last_host() {
  Query query(
      connection_,
      "SELECT default_zone, on_failure, handlers FROM tickd_state_meta WHERE default_zone IS NOT NULL");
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

void SqlRecords::begin_service(std::string_view node, const Host& host, Instant now) {
  const std::string lines = host.handlers ? fmt::format("{}\n", fmt::join(*host.handlers, "\n")) : "";
  WriteTransaction transaction(connection_);
  Query(connection_, "UPDATE tickd_state_meta SET default_zone = ?, on_failure = ?, handlers = ?")
      .with(TextOrNull{host.default_zone.name()}, TextOrNull{host.on_failure}, TextOrNull{lines})
      .run();

  Query(
      connection_,
      "INSERT INTO node (name, started_at) VALUES (?2, ?1) ON CONFLICT (name) DO UPDATE SET started_at = ?1")
      .with(now, node)
      .run();
  const std::string is_served =
      fmt::format("SELECT 1 FROM service WHERE stopped = 0 AND seen_at > ?3 AND {}", kOthersServe);
  if (!Query(connection_, is_served).with(now, node, now - (2 * kServiceNoteInterval)).next())
    add_service(now);
  transaction.commit();
}

void SqlRecords::add_service(Instant now) {
  constexpr int kMostKept = 1000;
  // A daemon that died was alive for its last run, which may be later than its last note.
  const auto last_run =
      Query(connection_, "SELECT coalesce(finished_at, started_at) FROM run ORDER BY id DESC LIMIT 1")
          .with()
          .first<Instant>();
  Query(connection_,
        "UPDATE service SET seen_at = ?1 WHERE id = (SELECT max(id) FROM service) AND stopped = 0 AND "
        "seen_at < ?1")
      .with(last_run)
      .run();
  Query(connection_, "INSERT INTO service (started_at, seen_at, stopped) VALUES (?1, ?1, 0)").with(now).run();
  Query(connection_, "DELETE FROM service WHERE id <= (SELECT max(id) FROM service) - ?")
      .with(kMostKept)
      .run();
}

void SqlRecords::note_service(std::string_view node, Instant now, bool stopped) {
  connection_.roll_back();
  Query(connection_, fmt::format("UPDATE service SET seen_at = ?1, stopped = CASE WHEN {} THEN 0 ELSE ?3 END "
                                 "WHERE id = (SELECT max(id) FROM service)",
                                 kOthersServe))
      .with(now, node, stopped)
      .run();
}

}  // namespace tickd::sql
