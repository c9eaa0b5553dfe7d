// Edits that the triggers do not see.

#include <cstdlib>

#include "engine/fixture.hpp"

namespace tickd::test {
namespace {

class FileEdits : public EngineTest {
 protected:
  FileEdits() { add("name, interval, run_at", "'old', '10s', NULL), (NULL, NULL, '2027-01-01'"); }

  /// In another process, since closing a database file in this one would drop the engine's locks.
  void shell(const std::string& command) const {
    // NOLINTNEXTLINE(bugprone-command-processor)
    ASSERT_EQ(std::system(("cd " + folder.path().string() + " && " + command).c_str()), 0) << command;
  }

  void make_backup_with_renamed_task() const {
    shell(
        R"sh(sqlite3 tasks.db ".backup backup.db" && sqlite3 backup.db "DELETE FROM tasks WHERE name = 'old'; INSERT INTO tasks (name, interval) VALUES ('new', '10s')")sh");
  }

  /// The recurring task is now `name`, the one-shot has not run again, and ordinary edits are still followed.
  void expect_to_follow(const std::string& name) {
    pass(1s, 100ms);
    pass(10s);
    EXPECT_THAT(state("SELECT task FROM runs ORDER BY id"), ElementsAre("", name));
    store->rows_read = 0;
    add("name, run_at", "'later', '2027-01-01'");
    EXPECT_THAT(runs("task = 'later'"), SizeIs(1));
    EXPECT_EQ(store->rows_read, 1U) << "the change log is in use again";
    EXPECT_THAT(SqlClient(files.tasks)("PRAGMA integrity_check"), ElementsAre("ok"));
  }

  [[nodiscard]] std::string create_table_as(const std::string& name) const {
    const std::string sql =
        SqlClient(files.tasks)("SELECT sql FROM sqlite_master WHERE name = 'tasks'").front();
    return "CREATE TABLE " + name + sql.substr(sql.find(" ("));
  }
};

TEST_F(FileEdits, TableRebuiltInOneTransaction) {
  edit("BEGIN; " + create_table_as("t") +
       "; INSERT INTO t SELECT * FROM tasks; DROP TABLE tasks; ALTER TABLE t RENAME TO tasks; UPDATE tasks "
       "SET name = 'new' WHERE id = 1; COMMIT");
  expect_to_follow("new");
  EXPECT_THAT(error_of([&] { add("interval", "5"); }), HasSubstr("needs a unit"));
  EXPECT_THAT(observer.errors, IsEmpty());
}

TEST_F(FileEdits, TableRebuiltSlowlyByHand) {
  for (const std::string& statement : Rows{"ALTER TABLE tasks RENAME TO t", create_table_as("tasks"),
                                           "INSERT INTO tasks SELECT * FROM t", "DROP TABLE t"}) {
    edit(statement);
    pass(500ms, 100ms);
  }
  expect_to_follow("old");
}

TEST_F(FileEdits, AMissingColumnStopsEverythingLoudlyButEndedJobsAreRecorded) {
  add("run_at, command", "'2027-01-01 09:00', 'x'");
  edit("ALTER TABLE tasks RENAME COLUMN command TO cmd");
  pass(1s, 100ms);
  end_jobs();
  pass(20s);
  EXPECT_THAT(observer.errors, ElementsAre(HasSubstr("has no column command")));
  EXPECT_THAT(runs("task_id > 0"), ElementsAre("00:00:00 succeeded", "09:00:00 succeeded"));
  edit("ALTER TABLE tasks RENAME COLUMN cmd TO command");
  pass(1s, 100ms);
  EXPECT_THAT(runs("task = 'old'"), ElementsAre("00:00:10 missed", "00:00:20 succeeded"));
}

TEST_F(FileEdits, TriggersSwitchedOff) {
  shell(
      R"(sqlite3 tasks.db ".dbconfig enable_trigger off" "UPDATE tasks SET name = 'new' WHERE id = 1" >/dev/null)");
  expect_to_follow("new");
}

TEST_F(FileEdits, ChangeLogEmptied) {
  edit(
      "UPDATE tasks SET name = 'new' WHERE id = 1; DELETE FROM tickd_changes; UPDATE tasks SET description = "
      "'x' WHERE id = 2");
  expect_to_follow("new");
}

TEST_F(FileEdits, Restore) {
  make_backup_with_renamed_task();
  shell(R"(sqlite3 tasks.db ".restore backup.db")");
  expect_to_follow("new");
}

TEST_F(FileEdits, AnotherFileRenamedOverIt) {
  make_backup_with_renamed_task();
  shell("mv backup.db tasks.db");
  expect_to_follow("new");
}

TEST_F(FileEdits, AnotherFileCopiedOverIt) {
  make_backup_with_renamed_task();
  shell("sleep 0.02; cp backup.db tasks.db");
  expect_to_follow("new");
}

TEST_F(FileEdits, TouchingAndCheckpointingLoseNoCommit) {
  for (const char* command :
       {"touch tasks.db", "sqlite3 tasks.db 'PRAGMA wal_checkpoint'", "touch tasks.db",
        "sqlite3 tasks.db 'PRAGMA wal_checkpoint(TRUNCATE)'", "sqlite3 tasks.db VACUUM"}) {
    edit("UPDATE tasks SET description = coalesce(description, '') || 'x'");
    shell(std::string("sleep 0.02; ") + command + " >/dev/null");
    step();
  }
  expect_to_follow("old");
  EXPECT_THAT(SqlClient(files.tasks)("SELECT description FROM tasks WHERE id = 1"), ElementsAre("xxxxx"));
  EXPECT_THAT(observer.notices, ElementsAre(HasSubstr("outside SQLite"), HasSubstr("outside SQLite")));
}

TEST_F(FileEdits, DeletingTheShmFilesLosesNoCommit) {
  shell(R"(rm *-shm && sqlite3 tasks.db "UPDATE tasks SET name = 'new' WHERE id = 1")");
  step();
  expect_to_follow("new");
  crash();
  EXPECT_THAT(SqlClient(files.tasks)("SELECT name FROM tasks WHERE id = 1"), ElementsAre("new"));
}

TEST_F(FileEdits, JunkRenamedOverItIsReportedAndTheTasksGoOn) {
  shell("seq 1000 >junk && mv junk tasks.db");
  pass(10s);
  EXPECT_THAT(observer.errors, ElementsAre(HasSubstr("not a task file")));
  EXPECT_THAT(runs("task = 'old'"), SizeIs(1));
}

TEST_F(FileEdits, ADeletedStateFileIsWrittenAgain) {
  shell("rm tasks.state.db*");
  expect_to_follow("old");
}

TEST_F(FileEdits, SoIsOneWhoseWalWasDeleted) {
  shell("rm tasks.state.db-*");
  expect_to_follow("old");
}

TEST_F(FileEdits, AnApplicationsOwnCommitsCostLittle) {
  add_many(20'000, "cron", "'@yearly'");
  edit("CREATE TABLE app (x)");
  store->rows_read = 0;
  for (int i = 0; i < 50; ++i) {
    edit("INSERT INTO app VALUES (1)");
    jump(10ms);
  }
  EXPECT_EQ(store->rows_read, 0U);
}

}  // namespace
}  // namespace tickd::test
