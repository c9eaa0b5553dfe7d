#include "sqlite/progress_table.hpp"

#include <sstream>

#include <fmt/core.h>

namespace tickd::sqlite {
namespace {

// Parameters 1 and 2 are the key and version; these follow as 3 to 13, and 14 to 24.
constexpr std::string_view kPosition =
    "wake_at, cursor, last_slot, delayed_until, last_success, clock_node, clock_daemon, clock_stepped, "
    "open_runs, "
    "finished_runs, "
    "last_finished_run";
constexpr std::string_view kPositionValues = "?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13";
constexpr std::string_view kFooting =
    "task_id, name, standing, deleted_at, fingerprint, anchor, boot, alerted_at, stuck_at, was_rescheduled, "
    "started_ahead";
constexpr std::string_view kFootingValues = "?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24";

std::string select_where(std::string_view condition) {
  return fmt::format("SELECT key, version, {}, {} FROM progress WHERE {}", kPosition, kFooting, condition);
}

// OR IGNORE also spares SQLite the statement journal that it would keep for every row.
std::string update_setting(std::string_view more) {
  return fmt::format(
      "UPDATE OR IGNORE progress SET version = ?2 + 1, ({}) = ({}){} WHERE key = ?1 AND version = ?2",
      kPosition, kPositionValues, more);
}

std::string join_instants(const std::vector<Instant>& instants) {
  std::string text;
  for (const Instant instant : instants) text += fmt::format("{} ", instant.time_since_epoch().count());
  return text;
}

std::vector<Instant> split_instants(std::string_view text) {
  std::vector<Instant> instants;
  if (text.empty()) return instants;
  std::istringstream in{std::string(text)};
  for (Duration::rep count = 0; in >> count;) instants.emplace_back(Duration{count});
  return instants;
}

}  // namespace

ProgressTable::ProgressTable(Connection& connection)
    : connection_(connection),
      by_key_(connection, select_where("key = ?")),
      by_id_(connection, select_where("task_id = ?")),
      by_name_(connection, select_where("name = ?")),
      from_id_(connection, select_where("task_id >= ? ORDER BY task_id")),
      insert_(connection,
              fmt::format("INSERT OR IGNORE INTO progress (version, {}, {}) VALUES (?2 + 1, {}, {})",
                          kPosition, kFooting, kPositionValues, kFootingValues)),
      update_(connection, update_setting("")),
      update_with_footing_(
          connection,
          update_setting(fmt::format(", ({}) = ({}), former_id = coalesce(task_id, former_id), former_name = "
                                     "CASE WHEN ?14 IS NULL THEN coalesce(name, former_name) END",
                                     kFooting, kFootingValues))) {}

std::optional<ProgressTable::Record> ProgressTable::read(Query& query) {
  std::optional<Record> record;
  if (!query.next()) return record;
  Progress& p = record.emplace().progress;
  query.into(p.key, p.version, p.wake_at, p.cursor, p.last_slot, p.delayed_until, p.last_success,
             p.clock.node, p.clock.daemon, p.clock.stepped, record->has_open_runs, p.finished_runs,
             p.last_finished_run);
  Footing& f = p.footing;
  query.into(f.task_id, f.name, f.standing, f.deleted_at, f.fingerprint, f.anchor, f.boot, f.alerted_at,
             f.stuck_at, f.was_rescheduled);
  f.started_ahead = split_instants(query.take<std::string_view>());
  return record;
}

std::vector<std::pair<TaskId, Instant>> ProgressTable::due_by(Instant time, std::size_t limit) {
  std::vector<std::pair<TaskId, Instant>> due;
  Query query(
      connection_,
      "SELECT task_id, wake_at FROM progress NOT INDEXED WHERE wake_at <= ? AND task_id NOT NULL LIMIT ?");
  for (query.with(time, limit); query.next();) {
    auto& [id, at] = due.emplace_back();
    query.into(id, at);
  }
  return due;
}

bool ProgressTable::write(Progress& progress, bool with_footing) {
  const Progress& p = progress;
  const Footing& f = progress.footing;
  const bool is_new = p.key == 0;
  Query& update = with_footing ? update_with_footing_ : update_;
  Query& query = is_new ? insert_ : update;
  query.with(p.key, p.version, p.wake_at, p.cursor, p.last_slot, p.delayed_until, p.last_success,
             p.clock.node, p.clock.daemon, p.clock.stepped, p.open.size(), p.finished_runs,
             p.last_finished_run);
  std::string started_ahead;
  if (is_new || with_footing) {
    started_ahead = join_instants(f.started_ahead);
    query.also(f.task_id, TextOrNull{f.name}, f.standing, f.deleted_at, f.fingerprint, f.anchor, f.boot,
               f.alerted_at, f.stuck_at, f.was_rescheduled, TextOrNull{started_ahead});
  }
  query.run();
  if (connection_.changed_rows() == 0) return false;
  if (is_new) progress.key = sqlite3_last_insert_rowid(connection_.handle());
  ++progress.version;
  return true;
}

}  // namespace tickd::sqlite
