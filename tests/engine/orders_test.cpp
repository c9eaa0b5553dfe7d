// Pauses and requests.

#include "engine/fixture.hpp"

namespace tickd::test {
namespace {

class Orders : public EngineTest {
 protected:
  [[nodiscard]] std::string in(Duration wait) const { return "'" + format_time(clock.now() + wait) + "'"; }

  void pause(const std::string& columns, const std::string& values) {
    edit("INSERT INTO tickd_pauses (paused_at, " + columns + ") VALUES (" + in(0s) + ", " + values + ")");
  }
  void resume() { edit("UPDATE tickd_pauses SET resumed_at = " + in(0s)); }

  void request(const std::string& action, const std::string& task, Duration age = 0s) {
    edit("INSERT INTO tickd_requests (action, task, requested_at) VALUES ('" + action + "', '" + task +
         "', " + in(-age) + ")");
  }
};

using Pauses = Orders;

TEST_F(Pauses, EndByThemselvesWithOneSkippedRow) {
  add("name, tags, cron, missed", "'a', 'web, DB', '* * * * *', 'all'), ('b', 'dbx', '0 2 * * *', NULL");
  pass(30s);
  pause("tag, until, reason", "'db', " + in(2h) + ", 'upgrade'");
  pass(1h, 1min);
  restart_after();
  pass(1h + 30s, 30s);
  EXPECT_THAT(runs("task = 'a'"), ElementsAre("00:01:00 skipped x120", "02:01:00 succeeded"));
  EXPECT_THAT(state("SELECT detail FROM runs WHERE status = 'skipped'"), ElementsAre("paused: upgrade"));
  EXPECT_THAT(runs("task = 'b'"), ElementsAre("02:00:00 succeeded"));
}

TEST_F(Pauses, SlotsAfterOneThatEndedWhileDownAreMissed) {
  add("cron", "'* * * * *'");
  pause("until", in(150s));
  restart_after(5min);
  EXPECT_THAT(runs(), ElementsAre("00:01:00 skipped x2", "00:03:00 missed x2", "00:05:00 succeeded"));
}

TEST_F(Pauses, HoldRetriesAndOneShotsUntilResumed) {
  add("name, run_at, command, retries, missed",
      "'retried', '2027-03-01', 'x', 1, NULL), ('late', '2027-03-01 00:01', 'x', 0, 'skip'");
  end_jobs(1);
  pause("reason", "'all'");
  pass(10min, 1min);
  EXPECT_THAT(runner.alive, IsEmpty());
  resume();
  EXPECT_THAT(runner.alive, SizeIs(2));
}

TEST_F(Pauses, AFixedDelayStartsItsWaitAgain) {
  add("fixed_delay", "'1m'");
  pause("task_id", "1");
  jump(10min);
  resume();
  jump(1min);
  EXPECT_THAT(runs(), ElementsAre("00:01:00 skipped", "00:11:00 succeeded"));
}

TEST_F(Pauses, FollowTheTaskAndStillAllowARun) {
  add("name, interval", "'a', '10s'");
  pause("task", "'a'");
  edit("UPDATE tasks SET name = 'b'");
  edit("INSERT OR REPLACE INTO tasks (name, interval) VALUES ('b', '10s')");
  pass(25s);
  request("run", "b");
  EXPECT_THAT(runs(), ElementsAre("00:00:25 succeeded"));
}

TEST_F(Pauses, DeletingOneEndsIt) {
  edit("INSERT INTO tickd_pauses (tag) VALUES ('db'); DELETE FROM tickd_pauses");
  EXPECT_THAT(SqlClient(files.tasks)("SELECT resumed_at NOT NULL FROM tickd_pauses"), ElementsAre("1"));
}

using Requests = Orders;

TEST_F(Requests, AreActedOnOnceAndOnlyWhileFresh) {
  add("name, cron", "'a', '@manual'");
  request("run", "a", 61s);
  request("run", "a");
  request("run", "a");
  restart_after(1s);
  EXPECT_THAT(runs(), ElementsAre("00:00:00 succeeded", "00:00:00 succeeded"));
}

TEST_F(Requests, ARunWaitsForARunningJobButNotForARetry) {
  add("name, run_at, command, retries, retry_delay", "'a', '2027-03-01', 'x', 1, '1h'");
  pass(1s);
  request("run", "a");
  EXPECT_THAT(runner.started, SizeIs(1));
  end_jobs(1);
  EXPECT_THAT(runs(), ElementsAre("00:00:00 failed", "00:00:00 waiting #2", "00:00:01 running"));
}

TEST_F(Requests, AKillEndsTheJobWithNoRetryOrAlert) {
  add("name, cron", "'page', '@manual'");
  add("name, run_at, command, retries, on_failure", "'a', '2027-03-01', 'x', 1, 'page'");
  request("kill", "a");
  EXPECT_TRUE(runner.alive.begin()->second.asked_to_stop);
  end_jobs(143);
  EXPECT_THAT(runs(), ElementsAre("00:00:00 killed"));
}

TEST_F(Requests, AKillCancelsAWaitIfNothingRuns) {
  add("name, run_at, command, retries", "'a', '2027-03-01', 'x', 1");
  end_jobs(1);
  request("kill", "a");
  EXPECT_THAT(runs(), ElementsAre("00:00:00 failed", "00:00:00 killed #2"));
}

TEST_F(Requests, OneThatCannotBeMetSaysWhy) {
  add("name, cron, enabled", "'a', '@manual', 0");
  request("run", "a");
  request("run", "nobody");
  EXPECT_THAT(state("SELECT status, detail FROM runs"), ElementsAre("skipped|the task is disabled"));
  EXPECT_THAT(observer.notices, ElementsAre(HasSubstr("no such task")));
}

using LiveOutput = EngineTest;

TEST_F(LiveOutput, IsStoredWhileTheJobRunsAndOutlivesACrash) {
  add("run_at, command", "'2027-03-01', 'x'");
  runner.alive.at(1).listener->job_printed(1);
  pass(1s);
  runner.alive.clear();
  restart_after();
  EXPECT_THAT(state("SELECT status, output FROM runs JOIN run_output ON run_id = id"),
              ElementsAre("interrupted|so far"));
}

}  // namespace
}  // namespace tickd::test
