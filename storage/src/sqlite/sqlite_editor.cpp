#include "sqlite/sqlite_editor.hpp"

#include <numeric>

#include <fmt/format.h>

#include "tickd/engine/store.hpp"

namespace tickd::sqlite {
namespace {

/// `(columns) infix (values), ...`, with each row's id first.
std::string assignment(std::string_view infix, std::size_t rows) {
  std::string names = "id";
  std::string values = "(?";
  for (const ColumnInfo& column : kColumns) {
    names += fmt::format(", {}", column.name);
    values += ", ?";
  }
  return fmt::format("({}) {} {})", names, infix, fmt::join(std::vector(rows, values), "), "));
}

}  // namespace

SqliteEditor::SqliteEditor(Connection& connection)
    : connection_(connection),
      update_(connection, "UPDATE tasks SET " + assignment("=", 1) + " WHERE id = ?1"),
      delete_(connection, "DELETE FROM tasks WHERE id = ?") {}

void SqliteEditor::transact(const std::function<bool()>& work) {
  // Each write keeps a journal for its triggers to abort with, which would otherwise be set up as a file.
  connection_.roll_back();
  connection_.execute("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768");
  WriteTransaction transaction(connection_);
  if (work()) transaction.commit();
}

void SqliteEditor::write(Query& query, std::span<const TaskRow> rows) {
  query.with();
  for (const TaskRow& row : rows) {
    query.also(row.id != 0 || &query == &update_ ? std::optional(row.id) : std::nullopt);
    for (const Column column : kAllColumns) {
      // Other clients would cut a text short at a NUL.
      const std::string_view value = column == Column::enabled && row[column].empty() ? "1" : row[column];
      value.find('\0') == std::string_view::npos ? query.also(TextOrNull{value}) : query.also(Blob{value});
    }
  }
  try {
    query.run();
  } catch (const StoreError&) {
    if (sqlite3_errcode(connection_.handle()) != SQLITE_CONSTRAINT) throw;
    throw InvalidValue(sqlite3_errmsg(connection_.handle()));
  }
}

TaskId SqliteEditor::insert(const TaskRow& row) { return insert_all({&row, 1}).front(); }

/// A statement sets its triggers up once, however many rows it has.
std::vector<TaskId> SqliteEditor::insert_all(std::span<const TaskRow> rows) {
  if (!inserts_.contains(rows.size()))
    inserts_.try_emplace(rows.size(), connection_, "INSERT INTO tasks " + assignment("VALUES", rows.size()));
  write(inserts_.at(rows.size()), rows);
  std::vector<TaskId> ids(rows.size());
  std::iota(ids.begin(), ids.end(), sqlite3_last_insert_rowid(connection_.handle()) - (std::ssize(rows) - 1));
  return ids;
}

void SqliteEditor::update(const TaskRow& row) { write(update_, {&row, 1}); }

std::vector<TaskId> SqliteEditor::rows_from(std::string_view source) {
  return Query(connection_, "SELECT id FROM tasks WHERE source = ? ORDER BY id").with(source).all<TaskId>();
}

Matches SqliteEditor::search(std::string_view text, TaskId after, std::size_t rows) {
  Matches matches{.looked_until =
                      Query(connection_, "SELECT id FROM tasks WHERE id > ? ORDER BY id LIMIT 1 OFFSET ?")
                          .with(after, rows - 1)
                          .first<TaskId>()};
  std::string pattern = "%";
  for (const char c : text) (pattern += c == '%' || c == '_' || c == '!' ? "!" : "") += c;
  pattern += '%';
  matches.ids =
      Query(connection_, fmt::format("SELECT id FROM tasks WHERE id > ?1 AND id <= ?2 AND (coalesce(name, "
                                     "'') {0} OR tags {0} OR description {0} OR command {0}) ORDER BY id",
                                     "LIKE ?3 ESCAPE '!'"))
          .with(after, matches.looked_until.value_or(INT64_MAX), std::string_view(pattern))
          .all<TaskId>();
  return matches;
}

std::vector<TaskId> SqliteEditor::lasting_rows(std::size_t limit) {
  return Query(connection_,
               "SELECT id FROM tasks WHERE name <> '' AND coalesce(run_at, '') = '' ORDER BY id LIMIT ?")
      .with(limit)
      .all<TaskId>();
}

std::vector<std::string> SqliteEditor::values_of(Column column) {
  return Query(connection_, fmt::format("SELECT DISTINCT {0} FROM tasks WHERE {0} <> ''", info(column).name))
      .with()
      .all<std::string>();
}

std::vector<std::string> SqliteEditor::names_like(std::string_view name) {
  return Query(connection_, R"(
      SELECT * FROM (SELECT name FROM tasks WHERE name >= ?1 ORDER BY name LIMIT 1000)
      UNION SELECT * FROM (SELECT name FROM tasks WHERE name < ?1 ORDER BY name DESC LIMIT 1000))")
      .with(name)
      .all<std::string>();
}

std::int64_t SqliteEditor::add_pause(const Pause& pause) {
  const std::string from = format_time(pause.from);
  const std::string until = pause.until ? format_time(*pause.until) : "";
  Query(connection_,
        "INSERT INTO tickd_pauses (task, task_id, tag, reason, paused_at, until) VALUES (?, ?, ?, ?, ?, ?)")
      .with(TextOrNull{pause.task}, pause.task_id, TextOrNull{pause.tag}, TextOrNull{pause.reason},
            TextOrNull{from}, TextOrNull{until})
      .run();
  return sqlite3_last_insert_rowid(connection_.handle());
}

void SqliteEditor::end_pause(std::int64_t id, Instant now) {
  const std::string time = format_time(now);
  Query(connection_, "UPDATE tickd_pauses SET resumed_at = ? WHERE id = ?").with(TextOrNull{time}, id).run();
}

std::int64_t SqliteEditor::add_request(const Summons& request) {
  const std::string requested_at = format_time(request.requested_at.value());
  const std::string scheduled_at = format_time(request.scheduled_at);
  Query(
      connection_,
      "INSERT INTO tickd_requests (action, task, task_id, requested_at, scheduled_at) VALUES (?, ?, ?, ?, ?)")
      .with(TextOrNull{request.kind == Summons::Kind::kill ? "kill" : "run"}, TextOrNull{request.task},
            request.task_id, TextOrNull{requested_at}, TextOrNull{scheduled_at})
      .run();
  return sqlite3_last_insert_rowid(connection_.handle());
}

}  // namespace tickd::sqlite
