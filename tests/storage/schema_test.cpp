#include "support/sandbox.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd::test {
namespace {

class Files : public testing::Test {
 protected:
  [[nodiscard]] std::string error_opening(SqliteOptions::Mode mode = SqliteOptions::Mode::manage) const {
    return error_of([&] { SqliteStore::open(files, {.mode = mode}); });
  }

  TempFolder folder;
  DatabaseFiles files{folder / "tasks.db"};
};

TEST_F(Files, AreCreatedForOwnerAndGroupOnly) {
  const DatabaseFiles nested(folder / "a/b/jobs.sqlite");
  SqliteStore::open(nested, {});
  const auto mode = [](const std::filesystem::path& path) {
    return static_cast<int>(status(path).permissions());
  };
  EXPECT_EQ(mode(nested.tasks), 0660);
  EXPECT_EQ(mode(folder / "a/b/jobs.state.sqlite"), 0660);
  EXPECT_EQ(mode(folder / "a"), 02770);
}

TEST_F(Files, AnApplicationsTablesAndPragmasAreLeftAlone) {
  const SqlClient app(files.tasks);
  app("CREATE TABLE orders (x); INSERT INTO orders VALUES (7); PRAGMA user_version = 41; PRAGMA "
      "application_id = 42");
  SqliteStore::open(files, {});
  EXPECT_THAT(
      app("SELECT x FROM orders; PRAGMA user_version; PRAGMA application_id; SELECT count(*) FROM tasks"),
      ElementsAre("7", "41", "42", "0"));
}

TEST_F(Files, WhatIsNotOursIsRefusedAndUntouched) {
  write_file(files.tasks, std::string(5000, 'x'));
  EXPECT_THAT(error_opening(), HasSubstr("tasks.db: file is not a database"));
  EXPECT_EQ(read_file(files.tasks), std::string(5000, 'x'));

  std::filesystem::remove(files.tasks);
  (SqlClient(files.tasks))("CREATE TABLE Tasks (title)");
  const std::string before = read_file(files.tasks);
  EXPECT_THAT(error_opening(), HasSubstr("a tasks table that tickd did not make"));
  EXPECT_EQ(read_file(files.tasks), before);
  EXPECT_FALSE(exists(files.state));
}

TEST_F(Files, ANewerSchemaIsRefusedAndUntouched) {
  SqliteStore::open(files, {});
  for (const auto& [path, table] :
       {std::pair{files.state, "tickd_state_meta"}, {files.tasks, "tickd_meta"}}) {
    (SqlClient(path))(std::string("UPDATE ") + table + " SET schema_version = 99");
    const std::string before = read_file(path);
    EXPECT_THAT(error_opening(), HasSubstr(path.string() + " is from a newer tickd"));
    EXPECT_THAT(error_opening(SqliteOptions::Mode::inspect), HasSubstr("is from a newer tickd"));
    EXPECT_EQ(read_file(path), before);
  }
}

TEST_F(Files, AMigrationThatFailsLeavesNothingBehind) {
  (SqlClient(files.tasks))("CREATE VIEW tickd_meta AS SELECT 1");
  EXPECT_THAT(error_opening(), HasSubstr("tickd_meta already exists"));
  EXPECT_THAT(SqlClient(files.tasks)("SELECT name FROM sqlite_master"), ElementsAre("tickd_meta"));
}

TEST_F(Files, InspectingCreatesNothing) {
  EXPECT_THAT(error_opening(SqliteOptions::Mode::inspect), HasSubstr("there is no database at"));
  EXPECT_TRUE(is_empty(folder.path()));
}

TEST_F(Files, TheStateFileIsNotTakenForATaskFile) {
  SqliteStore::open(files, {});
  EXPECT_THAT(error_of([&] { SqliteStore::open(DatabaseFiles(files.state), {}); }),
              HasSubstr("is a state file"));
}

class Columns : public Files {
 protected:
  Columns() { user("PRAGMA trusted_schema = OFF"); }

  Task stored(const std::string& columns, const std::string& values) {
    user("REPLACE INTO tasks (id, " + columns + ") VALUES (1, " + values + ")");
    store->refresh({});
    return parse_task(*store->row(1), Zone());
  }

  std::unique_ptr<SqliteStore> store = SqliteStore::open(files, {});
  SqlClient user{files.tasks};
};

TEST_F(Columns, TheTableHasExactlyTheColumnsThatTheCodeDescribes) {
  Rows described{"id"};
  for (const ColumnInfo& column : kColumns) described.emplace_back(column.name);
  EXPECT_EQ(user("SELECT name FROM pragma_table_info('tasks')"), described);
}

struct Case {
  std::string columns;
  std::string values;
  std::string message;
};

TEST_F(Columns, PlainSqlRefusesWhatItCanCheck) {
  user("INSERT INTO tasks (id, cron) VALUES (1, '@daily')");
  for (const auto& [columns, values, message] : std::vector<Case>{
           {"cron", "''", "no schedule"},
           {"cron, run_at", "NULL, datetime('now', '+1 week')", "no schedule"},
           {"cron, interval", "'@daily', '5s'", "two schedules"},
           {"cron, command, argv", "'@daily', 'x', '[\"x\"]'", "two actions"},
           {"cron, interval", "NULL, 60", "interval: a bare number needs a unit"},
           {"cron, fixed_delay", "NULL, ' 1.5 '", "fixed_delay: a bare number"},
           {"cron, timeout", "'@daily', CAST('30' AS BLOB)", "timeout: a bare number"},
           {"cron, name", "'@daily', 123", "name: all digits"},
           {"cron, enabled", "'@daily', 2", "enabled: use 1 or 0"},
           {"cron, overlap", "'@daily', 'forbid'", "overlap: use skip"},
           {"cron, missed", "'@daily', 'never'", "missed: use once"},
           {"cron, retries", "'@daily', -1", "retries: use a whole number"},
           {"cron, argv", "'@daily', 'echo hi'", "argv: use a JSON array"},
           {"cron, env", "'@daily', 'A=1'", "env: use a JSON object"},
           {"cron, run_at", "NULL, datetime('now') + 3600", "run_at: not a time"},
           {"cron, run_at", "NULL, 2027-03-05", "run_at: not a time"},
           {"cron, run_at", "NULL, '3/5/2027'", "run_at: not a time"},
           {"cron, end_at", "'@daily', '2027-02-30 10:00'", "end_at: not a time"},
           {"cron, start_at, timezone", "'@daily', '2027-03-05 10:00', 'Europe/Berlin'",
            "start_at: could be UTC"},
       }) {
    EXPECT_THAT(
        error_of([&] { user("INSERT OR IGNORE INTO tasks (" + columns + ") VALUES (" + values + ")"); }),
        HasSubstr(message));
    EXPECT_THAT(error_of([&] { user("UPDATE OR IGNORE tasks SET (" + columns + ") = (" + values + ")"); }),
                HasSubstr(message));
  }
}

TEST_F(Columns, TimesAreReadAsDriversWriteThem) {
  for (const char* value :
       {"'2027-03-05T09:30:00+0100'", "'2027-03-05 09:30:00.000456789 +0100 CET m=+0.0012'",
        "'2027-03-05T09:30+01:00[Europe/Paris]'", "strftime('%s', '2027-03-05 08:30')", "1804235400.0001",
        "1804235400000", "1.8042354e12", "'20270305T083000Z'", "CAST('2027-03-05 08:30 utc' AS BLOB)",
        "' 2027-03-05t08:30z' || char(13, 10)"}) {
    const Task task = stored("run_at, timezone, cron", std::string(value) + ", 'Europe/Berlin', ''");
    ASSERT_EQ(task.error, "") << value;
    EXPECT_EQ(task.schedule.as<Schedule::Once>()->at, at("2027-03-05T08:30Z")) << value;
  }
}

TEST_F(Columns, JsonScalarsBecomeText) {
  const Task task =
      stored("cron, enabled, argv, env",
             R"('@daily', ' Yes ', char(65279) || '["sleep", 1.50, true]', '{"A": 1, "B": null}')");
  EXPECT_TRUE(task.enabled);
  EXPECT_THAT(std::get<Program>(task.action).argv, ElementsAre("sleep", "1.50", "true"));
  EXPECT_EQ(task.context.env.at(0).value, "1");
  EXPECT_EQ(task.context.env.at(1).value, std::nullopt);
}

TEST_F(Columns, WhatOnlyTheDaemonCanSeeNamesTheColumnAndCause) {
  for (const auto& [columns, values, message] : std::vector<Case>{
           {"cron, timezone", "'@daily', 'Mars/Olympus'", "timezone: unknown time zone"},
           {"interval", "'0s'", "interval: \"0s\" must be longer than zero"},
           {"cron, argv", "'@daily', '[\"a\",'", "argv: not valid JSON"},
           {"cron, argv", "'@daily', '[]'", "argv: the first item must name a program"},
           {"cron, argv", "'@daily', printf('%.100000c', '[')", "argv: expected an array of strings"},
           {"cron, env", R"('@daily', '{"A=B": "c"}')", "env: the name \"A\" is"},
           {"cron, command", "'@daily', 'a' || char(0) || 'b'", "command: holds a NUL"},
           {"cron, command", "'@daily', printf('%.200000c', 'x')", "command: 200000 bytes is over the limit"},
           {"cron, start_at, end_at", "'@daily', '2027-02-01', '2027-01-01'", "end_at: is before start_at"},
           {"run_at, end_at", "'2027-02-01', '2027-01-01'", "run_at: is outside"},
       }) {
    EXPECT_THAT(stored(columns, values).error, HasSubstr(message));
  }
}

}  // namespace
}  // namespace tickd::test
