// From a pair of SQLite files to PostgreSQL.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "postgres/postgres.hpp"
#include "postgres/postgres_editor.hpp"
#include "postgres/row_array.hpp"
#include "sql/migrations.hpp"
#include "sql/order_tables.hpp"
#include "sql/state_reader.hpp"
#include "sqlite/schema.hpp"
#include "sqlite/task_table.hpp"
#include "tickd/storage/files.hpp"

namespace tickd {
namespace {

using sql::Query;

constexpr std::size_t kRowsInInsert = 256;
constexpr std::size_t kBytesInInsert = 4 * kMebibyte;

class Mover {
 public:
  Mover(const DatabaseFiles& files, const std::string& url)
      : tasks_(files.tasks), state_(files.state), target_(url, postgres::Connection::Role::person) {
    sqlite::check_task_file(tasks_);
    sqlite::check_state_file(state_);
  }

  /// The mark comes before the commit, so that no crash leaves two databases that would both be served.
  Moved move() {
    sql::WriteTransaction hold_off_editors(tasks_);
    sql::WriteTransaction transaction(target_);
    check_target();
    const Moved moved{.tasks = copy_tasks(), .runs = copy_table("run")};
    copy_pauses();
    for (const char* table : {"progress", "open_run", "output", "summons", "service"}) copy_table(table);
    copy_provenance();
    continue_numbering();
    Query(tasks_, "UPDATE tickd_meta SET moved_to = ?").with(target_.name()).run();
    hold_off_editors.commit();
    transaction.commit();
    return moved;
  }

 private:
  void check_target() {
    const auto earlier = Query(tasks_, "SELECT moved_to FROM tickd_meta").with().first<std::string>();
    if (earlier && earlier != target_.name()) sqlite::check_not_moved(tasks_);
    if (Query(state_, "SELECT 1 FROM open_run WHERE owner IS NOT NULL").with().next())
      sql::refuse(state_,
                  "has runs whose daemon died, and whose jobs may be alive; serve it once more, and stop it");
    target_.execute("LOCK tasks, node, progress IN EXCLUSIVE MODE");
    if (Query(target_, "SELECT FROM tasks UNION ALL SELECT FROM progress LIMIT 1").with().next())
      sql::refuse(target_, "has tasks or history already; move to an empty database");
    if (Query(target_, "SELECT FROM node WHERE lease_until > now_ms()").with().next())
      sql::refuse(target_, "is being served; stop its nodes first");
    target_.execute("DELETE FROM service; DELETE FROM node");
  }

  std::int64_t copy_tasks() {
    sqlite::TaskTable table(tasks_);
    std::int64_t count = 0;
    std::vector<OwnedRow> rows;
    std::size_t bytes = 0;
    for (const TaskRow* row = table.first_from(INT64_MIN, SIZE_MAX); row != nullptr;
         row = table.next(), ++count) {
      rows.push_back(row->copy());
      bytes += (*row)[Column::input].size();
      if (rows.size() < kRowsInInsert && bytes < kBytesInInsert) continue;
      insert(std::exchange(rows, {}));
      bytes = 0;
    }
    if (!rows.empty()) insert(rows);
    return count;
  }

  void insert(std::span<const OwnedRow> rows) {
    std::vector<TaskRow> views;
    for (const OwnedRow& row : rows) views.push_back(row.view());
    try {
      editor_.insert_all(views);
    } catch (const InvalidValue& error) {
      if (rows.size() == 1)
        throw Error(fmt::format("task {}: {}; nothing was moved", label_of(views.front()), error.what()));
      for (const OwnedRow& row : rows) insert({&row, 1});
    }
  }

  void copy_pauses() {
    for (const Pause& pause : sql::read_pauses(tasks_)) {
      const std::int64_t id = editor_.add_pause(pause);
      if (pause.resumed) editor_.end_pause(id, pause.until.value());
    }
  }

  /// For those whose columns have the same names on both sides.
  std::int64_t copy_table(std::string_view table) {
    const auto columns = Query(target_,
                               "SELECT attname::text FROM pg_attribute WHERE attrelid = ?::regclass AND "
                               "attnum > 0 ORDER BY attnum")
                             .with(table)
                             .all<std::string>();
    Query source(state_, fmt::format("SELECT {} FROM {}", fmt::join(columns, ", "), table));
    Query insert_rows(target_, fmt::format("INSERT INTO {0} SELECT * FROM unnest(?::{0}[])", table));
    std::int64_t count = 0;
    postgres::RowArray rows;
    for (source.with(); source.next(); ++count) {
      rows.row();
      for (const std::string& column : columns) {
        const auto value = source.take<std::optional<std::string_view>>();
        column == "bytes" ? rows.add_blob(value.value_or("")) : rows.add(value);
      }
      if (rows.bytes() < kBytesInInsert) continue;
      insert_rows.with(rows.text()).run();
      rows.clear();
    }
    insert_rows.with(rows.text()).run();
    return count;
  }

  void copy_provenance() {
    const std::optional<Provenance> provenance = sql::StateReader(state_).provenance();
    if (!provenance || provenance->database_id !=
                           Query(tasks_, "SELECT database_id FROM tickd_meta").with().first<std::uint64_t>())
      sql::refuse(state_, "belongs to another task file; run tickd init first");
    Query(target_, "UPDATE tickd_state_meta SET database_id = ?, lost_at = ?, last_id_at_loss = ?")
        .with(provenance->database_id, provenance->state_lost_at, provenance->last_id_at_loss)
        .run();
  }

  /// No id is handed out twice, even one whose row is gone.
  void continue_numbering() {
    const auto highest = [](sqlite::Connection& file, std::string_view table) {
      return Query(file, "SELECT seq FROM sqlite_sequence WHERE name = ?")
          .with(table)
          .first<std::int64_t>()
          .value_or(0);
    };
    Query(target_, R"(
        SELECT setval(pg_get_serial_sequence('tasks', 'id'), greatest(?, (SELECT max(id) FROM tasks)) + 1, false),
               setval('task_keys', ? + 1, false),
               setval('run_ids', (SELECT coalesce(max(id), 0) + 1 FROM run), false),
               setval(pg_get_serial_sequence('summons', 'id'), (SELECT coalesce(max(id), 0) + 1 FROM summons), false),
               setval(pg_get_serial_sequence('service', 'id'), (SELECT coalesce(max(id), 0) + 1 FROM service), false))")
        .with(highest(tasks_, "tasks"), highest(state_, "progress"))
        .run();
  }

  sqlite::Connection tasks_;
  sqlite::Connection state_;
  postgres::Connection target_;
  postgres::PostgresEditor editor_{target_};
};

}  // namespace

Moved move_to_postgres(const std::string& task_file, const std::string& url) {
  const DatabaseFiles files(task_file);
  if (!exists(files.tasks)) throw Error("there is no database at " + files.tasks.string());
  if (InstanceLock::holder(files) > 0)
    throw Error(fmt::format("a daemon is serving {}; stop it first", files.tasks.string()));
  const InstanceLock lock(files);
  postgres::migrate(url);
  return Mover(files, url).move();
}

}  // namespace tickd
