// Crashes, failed commits and clock steps.

#include <sys/syscall.h>
#include <unistd.h>

#include "engine/fixture.hpp"

namespace {
std::size_t syncs = 0;
}

/// Stands in for the C library's, to count SQLite's calls.
extern "C" int fdatasync(int fildes) {
  ++syncs;
  return static_cast<int>(syscall(SYS_fdatasync, fildes));
}

namespace tickd::test {
namespace {

using Crashes = EngineTest;

TEST_F(Crashes, ASlotIsOnRecordBeforeItStarts) {
  Rows at_start;
  runner.on_start = [&](const Job&) { at_start = runs(); };
  add("run_at, command", "'2027-03-01', 'x'");
  EXPECT_THAT(at_start, ElementsAre("00:00:00 running"));
}

TEST_F(Crashes, ItsRecordIsSyncedEvenAfterASweepThatWasNot) {
  std::size_t syncs_before_commit = 0;
  store->before_commit = [&] { syncs_before_commit = syncs; };
  runner.on_start = [&](const Job&) { EXPECT_GT(syncs, syncs_before_commit); };
  add("interval, command", "'5s', 'x'");
  for (int i = 0; i < 3; ++i) {
    pass(5s);
    end_jobs();
  }
  EXPECT_THAT(runner.started, SizeIs(3));
}

TEST_F(Crashes, ADeadJobIsInterruptedAndCountsAsAFailedAttempt) {
  add("name, interval, command, retries", "'plain', '1m', 'x', 0), ('retried', '1m', 'x', 1");
  jump(1min);
  runner.alive.clear();
  restart_after(1s);
  pass(10s);
  end_jobs();
  pass(49s);
  EXPECT_THAT(runs("task = 'plain'"), ElementsAre("00:01:00 interrupted", "00:02:00 running"));
  EXPECT_THAT(runs("task = 'retried'"),
              ElementsAre("00:01:00 interrupted", "00:01:00 succeeded #2", "00:02:00 running"));
}

TEST_F(Crashes, ASurvivorHoldsOffOverlapItsMutexAndItsRetry) {
  add("name, interval, command, retries, mutex", "'a', '1m', 'x', 1, 'm'");
  jump(1min);
  restart_after(1s);
  add("name, run_at, command, mutex", "'b', '2027-03-01', 'x', 'm'");
  pass(1min);
  EXPECT_THAT(runs("task = 'a'"), ElementsAre("00:01:00 interrupted", "00:02:00 skipped"));
  EXPECT_THAT(runner.started, SizeIs(1));
  end_jobs();
  end_jobs();
  pass(10s);
  EXPECT_THAT(runs(), ElementsAre("00:00:00 succeeded", "00:01:00 interrupted", "00:01:00 running #2",
                                  "00:02:00 skipped"));
}

TEST_F(Crashes, ASurvivorKeepsItsTimeoutThoughItsRowIsGone) {
  add("run_at, command, timeout", "'2027-03-01', 'x', '1m'");
  edit("DELETE FROM tasks");
  restart_after(50s);
  pass(9s);
  EXPECT_FALSE(runner.alive.begin()->second.asked_to_stop);
  pass(1s);
  end_jobs();
  EXPECT_THAT(runs(), ElementsAre("00:00:00 timed_out"));
}

TEST_F(Crashes, NothingStartsWhileCommitsFailAndAllResumesAfter) {
  add("interval, command", "'10s', 'x'");
  store->before_commit = [] { throw StoreError("disk full"); };
  pass(35s);
  EXPECT_THAT(runner.started, IsEmpty());
  EXPECT_THAT(observer.errors, ElementsAre(HasSubstr("disk full")));
  store->before_commit = nullptr;
  pass(1s);
  EXPECT_THAT(runs(), ElementsAre("00:00:10 missed x2", "00:00:30 running"));
  EXPECT_THAT(observer.notices, ElementsAre(HasSubstr("resumed")));
}

TEST_F(Crashes, AnEndThatIsRecordedLateKeepsItsTime) {
  add("run_at, command", "'2027-03-01', 'x'");
  store->before_commit = [] { throw StoreError("locked"); };
  pass(2s);
  end_jobs();
  pass(5s);
  store->before_commit = nullptr;
  pass(1s);
  EXPECT_THAT(state("SELECT finished_at FROM runs"), ElementsAre("2027-03-01T00:00:02.000Z"));
}

TEST_F(Crashes, WhileStoppingNothingStartsAndEndsAreRecorded) {
  add("interval, command, overlap, retries", "'10s', 'x', 'allow', 1");
  pass(10s);
  engine->stop_scheduling();
  pass(20s);
  end_jobs(1);
  pass(20s);
  EXPECT_TRUE(engine->is_settled());
  EXPECT_THAT(runs(), ElementsAre("00:00:10 failed", "00:00:10 waiting #2"));
}

using ClockSteps = EngineTest;
constexpr Nanos kYear = 365 * 24h;

TEST_F(ClockSteps, TwentyFiveYearsForwardIsOneMissedRow) {
  add("name, cron, interval, timezone",
      "'cron', '* * * * * *', NULL, 'Europe/Berlin'), ('rate', NULL, '1s', NULL");
  clock.step(25 * kYear);
  step();
  for (const std::string task : {"cron", "rate"}) {
    EXPECT_THAT(runs("task = '" + task + "'"),
                ElementsAre("00:00:01 missed x788399999", "00:00:00 succeeded"));
  }
}

TEST_F(ClockSteps, UpToThreeHoursBackTheTaskWaits) {
  add("cron", "'@hourly'");
  pass(4h, 1h);
  clock.step(-3h);
  pass(3h, 30min);
  EXPECT_THAT(runs(), SizeIs(4));
  jump(1h);
  EXPECT_THAT(runs(), SizeIs(5));
}

TEST_F(ClockSteps, FurtherBackItGoesOnLeavingOutWhatStarted) {
  add("cron", "'@hourly'");
  jump(2h);
  jump(3h);
  clock.step(-4h - 30min);
  step();
  restart_after();
  pass(5h + 30min, 30min);
  EXPECT_THAT(runs("status = 'succeeded'"),
              ElementsAre("01:00:00 succeeded", "02:00:00 succeeded", "03:00:00 succeeded",
                          "04:00:00 succeeded", "05:00:00 succeeded", "06:00:00 succeeded"));
}

TEST_F(ClockSteps, StartingIn2098ThenSetRight) {
  for (const bool with_restart : {false, true}) {
    clock.step(71 * kYear);
    restart_after();
    add("cron, interval, fixed_delay",
        "'* * * * *', NULL, NULL), (NULL, '1m', NULL), (NULL, NULL, '1m'), ('*/2 * * * *', NULL, NULL");
    jump(1min);
    clock.step(-71 * kYear);
    with_restart ? restart_after() : step();
    pass(1min);
    EXPECT_THAT(runs(std::string("scheduled_at < '2028' AND task_id > ") + (with_restart ? "4" : "0")),
                SizeIs(4));
    edit("DELETE FROM tasks");
  }
}

TEST_F(ClockSteps, DelaysIgnoreTheWallClock) {
  add("name, fixed_delay, run_at, command, retries, retry_delay",
      "'delay', '1m', NULL, 'x', 0, NULL), ('retry', NULL, '2027-03-01', 'x', 1, '1m'");
  end_jobs(1);
  for (const Nanos by : {Nanos{5h}, Nanos{-7h}, Nanos{30s}}) {
    clock.step(by);
    pass(19s);
  }
  EXPECT_THAT(runner.alive, IsEmpty());
  pass(3s);
  EXPECT_THAT(runner.alive, SizeIs(2));
}

class History : public EngineTest {
 protected:
  [[nodiscard]] std::int64_t pages() const { return std::stoll(state("PRAGMA page_count").front()); }
};

TEST_F(History, EachTaskKeepsItsLastRunsAndFailures) {
  add("name, run_at", "'quiet', '2027-03-01'");
  add("name, interval, command", "'busy', '1s', 'x'");
  for (int second = 1; second <= 300; ++second) {
    pass(1s);
    end_jobs(second <= 15 ? 1 : 0);
  }
  pass(3s, 3s);
  EXPECT_THAT(runs("task = 'quiet'"), SizeIs(1));
  EXPECT_THAT(state("SELECT count(*), min(scheduled_at) FROM runs WHERE status = 'failed'"),
              ElementsAre("10|2027-03-01T00:00:06.000Z"));
  EXPECT_THAT(runs("task = 'busy' AND status IN ('succeeded', 'missed')"), SizeIs(100));
  EXPECT_THAT(state("SELECT count(*) FROM run_output WHERE output = 'said'"), ElementsAre("109"));
}

TEST_F(History, TheFileLevelsOffOverThirtyDays) {
  add("interval, command", "'1s', 'x'");
  pass(1s);
  end_jobs(1);
  const auto live_days = [&](int days) {
    for (int visit = 0; visit < days * 48; ++visit) {
      jump(30min);
      end_jobs();
    }
  };
  live_days(5);
  const std::int64_t early = pages();
  live_days(25);
  EXPECT_LE(pages(), early + 2);
  EXPECT_THAT(runs("status = 'failed'"), SizeIs(1));
}

TEST_F(History, AgeAndDeletionExpireRuns) {
  options.retention.age = 240h;
  restart_after();
  add("name, run_at", "'deleted', '2027-03-01'), ('kept', '2027-03-01'");
  add("name, cron", "'daily', '@daily'");
  edit("DELETE FROM tasks WHERE name = 'deleted'");
  const std::string names = "SELECT DISTINCT task FROM runs ORDER BY 1";
  pass(6 * 24h, 6h);
  EXPECT_THAT(state(names), ElementsAre("daily", "deleted", "kept"));
  pass(2 * 24h, 6h);
  EXPECT_THAT(state(names), ElementsAre("daily", "kept"));
  pass(3 * 24h, 6h);
  restart_after();
  EXPECT_THAT(state(names), ElementsAre("daily"));
}

TEST_F(History, ALongHistoryIsPrunedInSlicesBetweenFires) {
  add("interval", "'1s'");
  crash();
  std::ignore = state(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
      "INSERT INTO run (task_key, status, ordinal, finished_at, scheduled_at, attempt, slots) SELECT 1, 2, "
      "i, 0, 0, 1, 1 FROM n;"
      "UPDATE progress SET finished_runs = 100000");
  start();
  EXPECT_GT(runs().size(), 90'000U);
  pass(3s, 10ms);
  EXPECT_THAT(runs("started_at = scheduled_at"), SizeIs(3));
  EXPECT_LE(runs().size(), 101U);
}

}  // namespace
}  // namespace tickd::test
