#include "engine/fixture.hpp"

namespace tickd::test {
namespace {

using Edits = EngineTest;
using testing::Pair;

TEST_F(Edits, AddUpdateDisableAndDeleteEachTakeEffect) {
  add("name, interval", "'a', '10s'");
  EXPECT_EQ(engine->registry().find(TimerKey::parse("TIMER_1")).value().time_until_next(), 10s);
  pass(15s);
  edit("UPDATE tasks SET description = 'keeps its phase', interval = '10 seconds'");
  pass(10s);
  edit("UPDATE tasks SET interval = '7s'");
  pass(8s);
  edit("UPDATE tasks SET enabled = 'false'");
  pass(20s);
  edit("UPDATE tasks SET enabled = 'true'");
  pass(7s);
  edit("DELETE FROM tasks");
  pass(30s);
  EXPECT_THAT(runs(), ElementsAre("00:00:10 succeeded", "00:00:20 succeeded", "00:00:32 succeeded",
                                  "00:01:00 succeeded"));
  EXPECT_THAT(observer.changes,
              ElementsAre(Pair(1, Change::added), Pair(1, Change::updated), Pair(1, Change::rescheduled),
                          Pair(1, Change::disabled), Pair(1, Change::enabled), Pair(1, Change::removed)));
  EXPECT_EQ(engine->registry().size(), 0U);
}

TEST_F(Edits, WorkFollowsTheRowsChanged) {
  add_many(5000, "cron", "'@yearly'");
  store->rows_read = 0;
  edit("UPDATE tasks SET cron = '@monthly' WHERE id = 77");
  pass(5s);
  EXPECT_EQ(store->rows_read, 1U);
}

TEST_F(Edits, AnOpenOrRolledBackTransactionDoesNothingAndStallsNothing) {
  add_many(20, "interval", "'10s'");
  const SqlClient user(files.tasks);
  user("BEGIN IMMEDIATE; DELETE FROM tasks; INSERT INTO tasks (run_at) VALUES ('2020-01-01')");
  pass(30s);
  user("ROLLBACK");
  pass(10s);
  EXPECT_THAT(runs("started_at = scheduled_at"), SizeIs(80));
  EXPECT_THAT(runs(), SizeIs(80));
}

TEST_F(Edits, ANewScheduleNeverFiresASlotFromBeforeTheEdit) {
  add("cron", "'30 11 * * 5'");
  jump((4 * 24h) - 11min);
  edit("UPDATE tasks SET cron = '0 11 * * 5'");
  pass(11h + 10min, 10min);
  EXPECT_THAT(runs(), IsEmpty());
  jump(1min);
  EXPECT_THAT(runs(), ElementsAre("11:00:00 succeeded"));
}

TEST_F(Edits, AStartAtUnderAMinuteOldIsStillTheFirstSlot) {
  pass(90s);
  add("name, interval, start_at",
      "'fresh', '1h', '2027-03-01 00:01:00'), ('stale', '1h', '2027-03-01 00:00:00'");
  add("name, fixed_delay, start_at", "'delay', '1h', '2027-03-01 00:01:10'");
  edit("UPDATE tasks SET enabled = 0");
  edit("UPDATE tasks SET enabled = 1");
  EXPECT_THAT(runs(), ElementsAre("00:01:00 succeeded", "00:01:10 succeeded"));
  jump(1h - 90s);
  EXPECT_THAT(runs("task = 'stale'"), ElementsAre("01:00:00 succeeded"));
}

TEST_F(Edits, DeletingCancelsWaitsAndLetsARunningJobFinish) {
  add("interval, command, overlap, retries", "'10s', 'x', 'queue', 3");
  pass(20s);
  edit("DELETE FROM tasks");
  EXPECT_FALSE(runner.alive.begin()->second.asked_to_stop);
  end_jobs(1);
  pass(1min);
  EXPECT_THAT(runs(), ElementsAre("00:00:10 failed", "00:00:20 skipped"));
}

TEST_F(Edits, ABadRowStopsOnlyItselfAndIsReportedOnce) {
  add("name, cron", "'bad', '0 25 * * *'), ('never', '0 0 30 2 *'), ('good', '* * * * *'");
  edit("CREATE TABLE app (x)");
  jump(1min);
  EXPECT_THAT(observer.errors, ElementsAre(R"(cron: hour 25 is outside 0-23 in "0 25 * * *")"));
  edit("UPDATE tasks SET cron = '* * * * *' WHERE name = 'bad'");
  jump(1min);
  EXPECT_THAT(state("SELECT task FROM runs ORDER BY task"), ElementsAre("bad", "good", "good"));
}

TEST_F(Edits, AnEditCommittedDuringTheLoadIsSeen) {
  add_many(10'000, "cron", "'@yearly'");
  crash();
  open();
  engine->step();
  ASSERT_FALSE(observer.tasks_at_ready);
  edit("UPDATE tasks SET cron = '* * * * *' WHERE id IN (1, 10000)");
  jump(1min);
  EXPECT_THAT(runs(), SizeIs(2));
  EXPECT_EQ(engine->registry().size(), 10'000U);
}

TEST_F(Edits, RowsAddedWhileDownAreAnchoredAtTheLoad) {
  crash();
  (SqlClient(files.tasks))(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO tasks "
      "(interval) SELECT '1h' FROM n");
  start();
  restart_after(1h);
  EXPECT_THAT(state("SELECT count(*), max(scheduled_at) FROM runs"),
              ElementsAre("2000|2027-03-01T01:00:00.000Z"));
}

TEST_F(Edits, AStopRightAfterALargeLoadStillStoresEveryRow) {
  crash();
  (SqlClient(files.tasks))(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO tasks "
      "(cron) SELECT '@hourly' FROM n");
  open();
  while (!observer.tasks_at_ready) engine->step();
  engine->stop_scheduling();
  EXPECT_FALSE(engine->is_settled());
  add("run_at", "'2027-01-01'");
  EXPECT_TRUE(engine->is_settled());
  EXPECT_THAT(runs(), IsEmpty());
  restart_after(1h);
  EXPECT_THAT(runs(), SizeIs(5001));
}

TEST_F(Edits, AfterARestartWhatIsDueOrEditedFiresBeforeTheLoadIsOver) {
  add_many(10'000, "cron", "iif(i = 9000, '* * * * *', '@yearly')");
  crash();
  (SqlClient(files.tasks))("INSERT INTO tasks (run_at) VALUES ('2027-01-01')");
  clock.advance(1min);
  open();
  for (int i = 0; i < 2; ++i) engine->step();
  EXPECT_THAT(runs(), SizeIs(2));
  EXPECT_FALSE(observer.tasks_at_ready);
  step();
  EXPECT_EQ(observer.tasks_at_ready, 10'001U);
}

TEST_F(Edits, ARowEvictedByReplaceNeverFiresAgain) {
  edit("CREATE UNIQUE INDEX dedupe ON tasks (description)");
  add("name, description, interval", "'a', 'x', '1s'), ('b', 'y', '1s'");
  pass(1s);
  edit("REPLACE INTO tasks (name, cron) VALUES ('a', '@yearly'); DELETE FROM tasks WHERE name = 'a'");
  edit("REPLACE INTO tasks (description, cron) VALUES ('y', '@yearly')");
  pass(3s);
  EXPECT_THAT(runs(), SizeIs(2));
}

TEST_F(Edits, EmptyAndOverlongNamesAreNoNames) {
  add("name, run_at",
      "'', '2027-01-01'), ('', '2027-01-01'), (printf('%.2000c', 'x'), '2027-01-01'), (printf('%.2001c', "
      "'x'), '2027-01-01'");
  EXPECT_THAT(runs(), SizeIs(2));
  EXPECT_THAT(observer.errors, ElementsAre(HasSubstr("name: 2000 bytes"), HasSubstr("name: 2001 bytes")));
}

TEST_F(Edits, LargeInputsAreReadAFewAtATime) {
  std::size_t commits = 0;
  store->before_commit = [&] { ++commits; };
  add_many(12, "run_at, input", "'2027-01-01', zeroblob(3000000)");
  EXPECT_THAT(runs(), SizeIs(12));
  EXPECT_EQ(commits, 4U);
}

using Identity = EngineTest;

TEST_F(Identity, TakingAnothersNameRepeatsNoOneShot) {
  add("name, run_at", "'a', '2027-01-01'), ('b', '2027-01-02'");
  edit("UPDATE tasks SET name = name || '2'; UPDATE tasks SET name = iif(id = 1, 'b', 'a')");
  EXPECT_THAT(state("SELECT task_id, task FROM runs ORDER BY id"), ElementsAre("1|b", "2|a"));
  edit("DELETE FROM tasks WHERE id = 1; UPDATE tasks SET name = 'b'");
  EXPECT_THAT(state("SELECT task_id, task FROM runs ORDER BY id"), ElementsAre("1|b", "2|b"));
}

TEST_F(Identity, TakingAnothersNameStartsNoTwin) {
  add("name, interval, command", "'backup', '1h', 'x'), ('backup-v2', '10s', 'x'");
  pass(10s);
  edit("DELETE FROM tasks WHERE id = 1; UPDATE tasks SET name = 'backup'");
  pass(10s);
  EXPECT_THAT(runs(), ElementsAre("00:00:10 running", "00:00:20 skipped"));
}

TEST_F(Identity, ReplaceKeepsPhaseHistoryAndAPendingRetry) {
  add("name, interval, command, retries", "'a', '1m', 'old', 1");
  jump(1min);
  end_jobs(1);
  edit("REPLACE INTO tasks (name, interval, command, retries) VALUES ('a', '1m', 'new', 1)");
  pass(10s);
  EXPECT_EQ(std::get<ShellCommand>(runner.started.back().task->action).text, "new");
  end_jobs();
  pass(50s);
  EXPECT_THAT(runs("task_id = 2"),
              ElementsAre("00:01:00 failed", "00:01:00 succeeded #2", "00:02:00 running"));
  EXPECT_FALSE(engine->registry().find(1));
}

TEST_F(Identity, AFinishedOneShotSurvivesEveryKindOfRenumbering) {
  add("name, run_at", "'a', '2027-01-01'), ('b', '2027-01-02'");
  for (const char* statements : {
           "UPDATE tasks SET id = id + 10",
           "UPDATE tasks SET id = -id; UPDATE tasks SET id = 23 + id",
           "UPDATE tasks SET name = 'c' WHERE name = 'a'",
           "DELETE FROM tasks",
           "INSERT INTO tasks (name, run_at) VALUES ('b', '2027-01-02'), ('c', '2027-01-01')",
           "UPDATE tasks SET name = 'd' WHERE name = 'c'",
           "UPDATE tasks SET timezone = 'UTC', end_at = '2030-01-01'",
       }) {
    edit(statements);
    EXPECT_THAT(runs(), SizeIs(2)) << statements;
  }
  EXPECT_THAT(state("SELECT task FROM runs ORDER BY id"), ElementsAre("d", "b"));
}

TEST_F(Identity, TheNameCountsBeforeTheId) {
  add("name, run_at", "'a', '2027-01-01'");
  edit(
      "UPDATE tasks SET name = 'b', run_at = '2030-01-01'; INSERT INTO tasks (name, run_at) VALUES ('a', "
      "'2027-01-01')");
  EXPECT_THAT(state("SELECT task_id, task FROM runs"), ElementsAre("2|a"));
}

TEST_F(Identity, ANameIsFreeAgainAfterADay) {
  add("name, run_at", "'a', '2027-01-01'");
  edit("DELETE FROM tasks");
  jump(25h);
  add("name, run_at", "'a', '2027-01-01'");
  EXPECT_THAT(state("SELECT task_id, task FROM runs ORDER BY id"), ElementsAre("1|a", "2|a"));
}

TEST_F(Identity, TwoRowsOfOneNameDoNotShareATask) {
  add("name, run_at", "'a', '2027-01-01'), (CAST('a' AS BLOB), '2027-01-02'");
  restart_after();
  EXPECT_THAT(runs(), SizeIs(1));
  EXPECT_THAT(observer.errors, Contains(HasSubstr("name: row 1 is called a too")));
}

using OneShots = EngineTest;

TEST_F(OneShots, EachValueRunsOnce) {
  add("run_at", "'2027-03-01 00:00:05'");
  pass(10s);
  restart_after(1h);
  for (const char* time : {"'2027-02-01 03:00'", "1803859205", "'2027-02-01T04:00+01:00'"})
    edit(std::string("UPDATE tasks SET run_at = ") + time);
  EXPECT_THAT(runs(), ElementsAre("03:00:00 succeeded", "00:00:05 succeeded"));
}

TEST_F(OneShots, OneThatWasDisabledWhileWaitingRunsWhenEnabled) {
  add("name, run_at, command, mutex",
      "'a', '2027-01-01 01:00', 'x', 'm'), ('b', '2027-01-01 02:00', 'x', 'm'");
  edit("UPDATE tasks SET enabled = 0 WHERE name = 'b'");
  end_jobs();
  edit("UPDATE tasks SET enabled = 1");
  EXPECT_THAT(runs("task = 'b'"), ElementsAre("02:00:00 skipped", "02:00:00 running"));
}

TEST_F(OneShots, OneThatIsPutOffWhileWaitingRunsOnlyAtTheNewTime) {
  add("name, run_at, command, mutex",
      "'a', '2027-01-01 01:00', 'x', 'm'), ('b', '2027-01-01 02:00', 'x', 'm'");
  edit("UPDATE tasks SET run_at = '2027-03-01 03:00' WHERE name = 'b'");
  end_jobs();
  jump(3h);
  EXPECT_THAT(runs("task = 'b'"), ElementsAre("02:00:00 skipped", "03:00:00 running"));
}

TEST_F(OneShots, PastOnesAreMissedWhenTheStateFileIsLost) {
  add("run_at", "'2027-01-01 01:00'), ('2027-03-01 00:00:30'");
  crash();
  std::filesystem::remove(files.state);
  start();
  add("run_at", "'2027-01-01 02:00'");
  pass(30s);
  EXPECT_THAT(runs(), ElementsAre("01:00:00 missed", "02:00:00 succeeded", "00:00:30 succeeded"));
}

TEST_F(OneShots, PastOnesAreMissedWhenTheStateFileIsAnothers) {
  add("run_at", "'2027-01-01 01:00'");
  crash();
  const DatabaseFiles other(folder / "other.db");
  SqliteStore::open(other, {});
  std::filesystem::rename(other.state, files.state);
  start();
  EXPECT_THAT(runs(), ElementsAre("01:00:00 missed"));
  EXPECT_THAT(observer.notices, Contains(HasSubstr("belonged to another task file")));
}

}  // namespace
}  // namespace tickd::test
