#include "sql/sql_editor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tickd::sql {
namespace {

/// `(columns) infix (values), ...`
std::string assignment(std::string_view infix, std::size_t rows) {
  const std::string values = fmt::format("({})", fmt::join(std::vector(1 + kColumns.size(), '?'), ", "));
  return fmt::format("({}) {} {}", task_columns(), infix, fmt::join(std::vector(rows, values), ", "));
}

}  // namespace

std::string task_columns() {
  std::string names = "id";
  for (const ColumnInfo& column : kColumns) (names += ", ") += column.name;
  return names;
}

SqlEditor::SqlEditor(Connection& connection, Dialect dialect)
    : connection_(connection),
      dialect_(dialect),
      update_(connection, "UPDATE tasks SET " + assignment("=", 1) + " WHERE id = ?1") {}

std::vector<TaskId> SqlEditor::write(Query& query, std::span<const TaskRow> rows) {
  Values& values = query.with().parameters();
  for (const TaskRow& row : rows) {
    values.add(row.id != 0 || &query == &update_ ? std::optional(row.id) : std::nullopt);
    for (const Column column : kAllColumns) {
      const std::string_view value = column == Column::enabled && row[column].empty() ? "1" : row[column];
      value.empty() ? values.add_null() : add_value(values, column, value);
    }
  }
  try {
    return run(query, rows.size());
  } catch (const Refusal& refusal) {
    throw InvalidValue(refusal.what());
  }
}

/// A statement sets its triggers up once, however many rows it has.
std::vector<TaskId> SqlEditor::insert_all(std::span<const TaskRow> rows) {
  if (!inserts_.contains(rows.size()))
    inserts_.try_emplace(
        rows.size(), connection_,
        fmt::format("INSERT INTO tasks {} {}", assignment("VALUES", rows.size()), dialect_.after_insert));
  return write(inserts_.at(rows.size()), rows);
}

std::vector<TaskId> SqlEditor::rows_from(std::string_view source) {
  return Query(connection_, "SELECT id FROM tasks WHERE source = ? ORDER BY id").with(source).all<TaskId>();
}

Matches SqlEditor::search(std::string_view text, TaskId after, std::size_t rows) {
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
                                     fmt::format("{} ?3 ESCAPE '!'", dialect_.like)))
          .with(after, matches.looked_until.value_or(INT64_MAX), std::string_view(pattern))
          .all<TaskId>();
  return matches;
}

std::vector<TaskId> SqlEditor::lasting_rows(std::size_t limit) {
  return Query(connection_,
               "SELECT id FROM tasks WHERE name <> '' AND coalesce(run_at, '') = '' ORDER BY id LIMIT ?")
      .with(limit)
      .all<TaskId>();
}

std::vector<std::string> SqlEditor::values_of(Column column) {
  return Query(connection_, fmt::format("SELECT DISTINCT {0} FROM tasks WHERE {0} <> ''", info(column).name))
      .with()
      .all<std::string>();
}

std::vector<std::string> SqlEditor::names_like(std::string_view name) {
  return Query(connection_, R"(
      SELECT * FROM (SELECT name FROM tasks WHERE name >= ?1 ORDER BY name LIMIT 1000) AS later
      UNION SELECT * FROM (SELECT name FROM tasks WHERE name < ?1 ORDER BY name DESC LIMIT 1000) AS earlier)")
      .with(name)
      .all<std::string>();
}

std::int64_t SqlEditor::add_pause(const Pause& pause) {
  const std::string from = format_time(pause.from);
  const std::string until = pause.until ? format_time(*pause.until) : "";
  return Query(connection_,
               "INSERT INTO tickd_pauses (task, task_id, tag, reason, paused_at, until) VALUES (?, ?, ?, ?, "
               "?, ?) RETURNING id")
      .with(TextOrNull{pause.task}, pause.task_id, TextOrNull{pause.tag}, TextOrNull{pause.reason},
            TextOrNull{from}, TextOrNull{until})
      .first<std::int64_t>()
      .value();
}

void SqlEditor::end_pause(std::int64_t id, Instant now) {
  const std::string time = format_time(now);
  Query(connection_, "UPDATE tickd_pauses SET resumed_at = ? WHERE id = ?").with(TextOrNull{time}, id).run();
}

std::int64_t SqlEditor::add_request(const Summons& request) {
  const std::string requested_at = format_time(request.requested_at.value());
  const std::string scheduled_at = format_time(request.scheduled_at);
  return Query(connection_,
               "INSERT INTO tickd_requests (action, task, task_id, requested_at, scheduled_at) VALUES (?, ?, "
               "?, ?, ?) RETURNING id")
      .with(TextOrNull{request.kind == Summons::Kind::kill ? "kill" : "run"}, TextOrNull{request.task},
            request.task_id, TextOrNull{requested_at}, TextOrNull{scheduled_at})
      .first<std::int64_t>()
      .value();
}

}  // namespace tickd::sql
