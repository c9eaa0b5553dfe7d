#include <fmt/core.h>

#include "engine/fixture.hpp"

namespace tickd::test {
namespace {

using Overlaps = EngineTest;

TEST_F(Overlaps, SkipRecordsEachSlotAndMakesNoBurst) {
  add("cron, command", "'* * * * *', 'x'");
  pass(60s + 610s, 10s);
  end_jobs();
  EXPECT_THAT(runs("status = 'skipped'"), SizeIs(10));
  EXPECT_THAT(runner.started, SizeIs(1));
}

TEST_F(Overlaps, QueueHoldsOneSlot) {
  add("interval, command, overlap", "'10s', 'x', ' Queue'");
  pass(30s);
  EXPECT_THAT(runs(), ElementsAre("00:00:10 running", "00:00:20 waiting", "00:00:30 skipped"));
  end_jobs();
  EXPECT_THAT(runs(), ElementsAre("00:00:10 succeeded", "00:00:20 running", "00:00:30 skipped"));
}

TEST_F(Overlaps, AllowRunsSideBySide) {
  add("interval, command, overlap", "'10s', 'x', 'allow'");
  pass(30s);
  EXPECT_THAT(runner.alive, SizeIs(3));
}

TEST_F(Overlaps, ReplaceKillsTheOldRunAndWaitsForItToEnd) {
  add("interval, command, overlap, retries", "'10s', 'x', 'replace', 2");
  pass(20s);
  ASSERT_THAT(runner.alive, SizeIs(1));
  EXPECT_TRUE(runner.alive.begin()->second.asked_to_stop);
  end_jobs(143);
  EXPECT_THAT(runs(), ElementsAre("00:00:10 killed", "00:00:20 running"));
}

TEST_F(Overlaps, AOneShotWaitsItsTurn) {
  add("run_at, command, overlap", "'2027-01-01 01:00', 'x', 'replace'");
  edit("UPDATE tasks SET run_at = '2027-01-01 02:00'");
  end_jobs();
  EXPECT_THAT(runs(), ElementsAre("01:00:00 succeeded", "02:00:00 running"));
}

using MissedSlots = EngineTest;

TEST_F(MissedSlots, OnceRunsTheLatestAndCountsTheRest) {
  add("cron", "'* * * * *'");
  restart_after(10h + 30s);
  pass(30s);
  EXPECT_THAT(runs(), ElementsAre("00:01:00 missed x599", "10:00:00 succeeded", "10:01:00 succeeded"));
}

TEST_F(MissedSlots, AfterASuspendSkipLeavesOnlyARecord) {
  add("name, cron, missed", "'once', '30 20 * * *', NULL), ('skip', '30 20 * * *', 'skip'");
  jump(19h);
  clock.step(13h);
  step();
  EXPECT_THAT(runs("task = 'once' AND started_at LIKE '%T08:00:00%'"), ElementsAre("20:30:00 succeeded"));
  EXPECT_THAT(runs("task = 'skip'"), ElementsAre("20:30:00 missed"));
}

TEST_F(MissedSlots, SkipRunsWhatIsUnderAMinuteLate) {
  add("interval, missed", "'1h', 'skip'");
  jump(1h + 59s);
  jump(1h + 3s);
  EXPECT_THAT(runs(), ElementsAre("01:00:00 succeeded", "02:00:00 missed"));
}

TEST_F(MissedSlots, AllRunsEachInOrderOneAtATime) {
  add("interval, command, missed, overlap", "'1h', 'x', 'all', 'allow'");
  restart_after(3h);
  EXPECT_THAT(runs(), ElementsAre("01:00:00 running", "02:00:00 waiting", "03:00:00 waiting"));
  jump(1h);
  end_jobs();
  EXPECT_THAT(runs(),
              ElementsAre("01:00:00 succeeded", "02:00:00 running", "03:00:00 waiting", "04:00:00 waiting"));
}

TEST_F(MissedSlots, OverlapAppliesAgainOnceTheBacklogIsDone) {
  add("interval, command, missed, overlap", "'1h', 'x', 'all', 'allow'");
  restart_after(2h);
  pass(2h, 1h);
  end_jobs();
  EXPECT_THAT(runs(),
              ElementsAre("01:00:00 succeeded", "02:00:00 running", "03:00:00 running", "04:00:00 running"));
}

TEST_F(MissedSlots, AllStopsAtTheLatestThousand) {
  add("cron, command, missed", "'* * * * * *', 'x', 'all'");
  restart_after(1500s);
  EXPECT_THAT(runs("status <> 'waiting'"), ElementsAre("00:00:01 missed x500", "00:08:21 running"));
  EXPECT_THAT(runs("status = 'waiting'"), SizeIs(999));
}

TEST_F(MissedSlots, NothingIsCaughtUpAfterEndAt) {
  add("interval, end_at", "'10s', '2027-03-01 00:00:40'");
  pass(10s);
  restart_after(50s);
  EXPECT_THAT(runs(), ElementsAre("00:00:10 succeeded", "00:00:20 missed x3"));
}

using Retries = EngineTest;

TEST_F(Retries, WaitsDoubleUpToAnHour) {
  add("run_at, command, retries, retry_delay", "'2027-03-01', 'x', 4, '20m'");
  for (int minutes = 0; minutes < 300; minutes += 10) {
    end_jobs(1);
    jump(10min);
  }
  EXPECT_THAT(state("SELECT substr(started_at, 12, 5), attempt, status, exit_code FROM runs"),
              ElementsAre("00:00|1|failed|1", "00:20|2|failed|1", "01:00|3|failed|1", "02:00|4|failed|1",
                          "03:00|5|failed|1"));
}

TEST_F(Retries, TheNextSlotCancelsOneThatIsPending) {
  add("interval, command, retries, retry_delay", "'1m', 'x', 5, '2m'");
  jump(1min);
  end_jobs(1);
  jump(1min);
  EXPECT_THAT(runs(), ElementsAre("00:01:00 failed", "00:01:00 skipped #2", "00:02:00 running"));
}

TEST_F(Retries, ATimeoutStopsTheJobAndIsRetried) {
  add("run_at, command, timeout, retries", "'2027-03-01', 'x', '5s', 1");
  clock.step(1h);
  pass(4s);
  EXPECT_FALSE(runner.alive.begin()->second.asked_to_stop);
  pass(1s);
  EXPECT_TRUE(runner.alive.begin()->second.asked_to_stop);
  end_jobs();
  pass(10s);
  EXPECT_THAT(runs(), ElementsAre("00:00:00 timed_out", "00:00:00 running #2"));
}

using Schedules = EngineTest;

TEST_F(Schedules, FixedDelayCountsFromTheLastAttempt) {
  add("fixed_delay, command, retries", "'30s', 'x', 1");
  pass(100s);
  end_jobs(1);
  pass(15s);
  end_jobs();
  restart_after(10s);
  pass(20s);
  EXPECT_THAT(runs(), ElementsAre("00:00:30 failed", "00:00:30 succeeded #2", "00:02:25 running"));
}

TEST_F(Schedules, BoundsAreInclusive) {
  add("cron, start_at, end_at", "'* * * * *', '2027-03-01 00:02', '2027-03-01 00:03'");
  pass(5min, 10s);
  EXPECT_THAT(runs(), ElementsAre("00:02:00 succeeded", "00:03:00 succeeded"));
}

TEST_F(Schedules, JitterIsAStableOffsetForEachTask) {
  add_many(20, "cron, jitter", "'* * * * *', '30s'");
  pass(95s);
  restart_after();
  pass(60s);
  const std::string offsets =
      "SELECT DISTINCT task_id, unixepoch(started_at) - unixepoch(scheduled_at) AS late FROM runs";
  EXPECT_THAT(runs(), SizeIs(40));
  EXPECT_THAT(state("SELECT count(*), count(DISTINCT late) > 5, min(late) >= 0, max(late) <= 30 FROM (" +
                    offsets + ")"),
              ElementsAre("20|1|1|1"));
}

TEST_F(Schedules, RebootRunsOnceABootAndManualNever) {
  add("cron", "'@reboot'), ('@MANUAL'");
  restart_after(1min);
  options.boot = 2;
  restart_after(1min);
  restart_after(1min);
  EXPECT_THAT(runs(), ElementsAre("00:02:00 succeeded"));
}

class Limits : public EngineTest {
 protected:
  void limit_to(std::size_t max_running) {
    options.max_running = max_running;
    restart_after();
  }
};

TEST_F(Limits, AMutexIsTakenOldestSlotFirst) {
  add("name, run_at, command, mutex",
      "'a', '2027-01-01', 'x', 'm'), ('c', '2027-01-03', 'x', 'm'), ('b', '2027-01-02', 'x', 'm'), ('free', "
      "'2027-01-04', 'x', 'n'");
  EXPECT_THAT(runner.alive, SizeIs(2));
  end_jobs();
  end_jobs();
  std::string order;
  for (const Job& job : runner.started) order += job.task->name + ' ';
  EXPECT_EQ(order, "a free b c ");
}

TEST_F(Limits, OverloadOnlyDelays) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  constexpr int kFlood = 3000;
#else
  constexpr int kFlood = 140'000;
#endif
  limit_to(30);
  add_many(kFlood, "run_at, command", "'2027-03-01 00:00:01', 'x'");
  pass(1s);
  while (!runner.alive.empty()) {
    ASSERT_LE(runner.alive.size(), 30U);
    end_jobs();
  }
  EXPECT_THAT(state("SELECT status, count(*), count(DISTINCT task_id) FROM runs GROUP BY 1"),
              ElementsAre(fmt::format("succeeded|{0}|{0}", kFlood)));
  EXPECT_THAT(runner.started, SizeIs(kFlood));
}

TEST_F(Limits, AFloodOfOneShotsDoesNotHoldUpARecurringTask) {
  add_many(5000, "run_at, command", "'2027-03-01', 'x'");
  add("name, interval, command", "'backup', '10s', 'x'");
  pass(10s);
  EXPECT_THAT(runs("task = 'backup' AND started_at = scheduled_at"), ElementsAre("00:00:10 running"));
}

TEST_F(Limits, OneShotsAndRecurringTasksTakeTurns) {
  limit_to(1);
  add_many(3, "interval, command, overlap", "'1s', 'x', 'queue'");
  pass(1s);
  add("name, run_at, command", "'once', '2027-01-01', 'x'");
  for (int i = 0; i < 2; ++i) {
    pass(1s);
    end_jobs();
  }
  EXPECT_THAT(runs("task = 'once' AND started_at NOT NULL"), SizeIs(1));
}

TEST_F(Limits, AWaitSurvivesARestartAndUsesTheRowAsItIsThen) {
  limit_to(1);
  add("run_at, command", "'2027-01-01 01:00', 'first'), ('2027-01-01 02:00', 'old'");
  restart_after(1h);
  edit("UPDATE tasks SET command = 'new' WHERE id = 2");
  EXPECT_THAT(runner.started, SizeIs(1));
  end_jobs();
  EXPECT_EQ(std::get<ShellCommand>(runner.started.at(1).task->action).text, "new");
}

}  // namespace
}  // namespace tickd::test
