// `after_task` and `on_failure`.

#include "engine/fixture.hpp"

namespace tickd::test {
namespace {

using testing::AllOf;

class Chains : public EngineTest {
 protected:
  void add_pipeline() {
    add("name, cron, command", "'extract', '0 * * * *', 'x'");
    add("name, after_task, command", "'transform', 'extract', 'x'), ('load', ' transform ', 'x'");
  }

  [[nodiscard]] Rows started() const {
    Rows names;
    for (const Job& job : runner.started) names.push_back(job.task->name);
    return names;
  }
};

TEST_F(Chains, EachStepSeesTheSameScheduledTime) {
  add_pipeline();
  add("after_task", "'extract'");
  jump(1h);
  for (int step = 0; step < 3; ++step) {
    jump(1min);
    end_jobs();
  }
  EXPECT_THAT(started(), ElementsAre("extract", "transform", "load"));
  EXPECT_THAT(runs(), AllOf(SizeIs(4), testing::Each("01:00:00 succeeded")));
}

TEST_F(Chains, AFailureForGoodSkipsEveryLaterStepWithTheCause) {
  add_pipeline();
  edit("UPDATE tasks SET retries = 1 WHERE name = 'extract'");
  jump(1h);
  end_jobs(1);
  EXPECT_THAT(runs("task <> 'extract'"), IsEmpty());
  pass(10s);
  end_jobs(1);
  EXPECT_THAT(state("SELECT task, status, detail FROM runs WHERE task <> 'extract'"),
              ElementsAre("transform|skipped|upstream task extract failed: ",
                          "load|skipped|upstream task extract failed: "));
}

TEST_F(Chains, ACrashAroundAnyCommitDropsAndRepeatsNothing) {
  add_pipeline();
  edit("UPDATE tasks SET command = NULL");
  for (int hour = 0; hour < 6; ++hour) {
    int commits_left = hour / 2;
    (hour % 2 == 0 ? store->before_commit : store->after_commit) = [&] {
      if (commits_left-- == 0) throw std::runtime_error("killed");
    };
    EXPECT_THROW(jump(1h), std::runtime_error);
    restart_after();
  }
  EXPECT_THAT(state("SELECT task, count(*), count(DISTINCT scheduled_at) FROM runs WHERE status = "
                    "'succeeded' GROUP BY 1"),
              ElementsAre("extract|6|6", "load|6|6", "transform|6|6"));
}

TEST_F(Chains, AStepThatEndsDuringAShutdownIsFollowedAtTheNextStart) {
  add_pipeline();
  jump(1h);
  engine->stop_scheduling();
  end_jobs();
  EXPECT_TRUE(engine->is_settled());
  crash();
  (SqlClient(files.tasks))(
      "INSERT OR REPLACE INTO tasks (name, after_task, command) VALUES ('transform', 'extract', 'y')");
  start();
  EXPECT_THAT(started(), ElementsAre("extract", "transform"));
}

TEST_F(Chains, ASuccessWhileTheTableIsAwayIsStillFollowed) {
  add_pipeline();
  jump(1h);
  edit("ALTER TABLE tasks RENAME TO aside");
  end_jobs();
  edit("ALTER TABLE aside RENAME TO tasks");
  pass(2s, 100ms);
  EXPECT_THAT(started(), ElementsAre("extract", "transform"));
}

TEST_F(Chains, StepsWaitTheirTurn) {
  add("name, interval", "'tick', '10s'");
  add("after_task, command, overlap", "'tick', 'x', 'replace'");
  pass(20s);
  end_jobs();
  EXPECT_THAT(runs("task IS NULL"), ElementsAre("00:00:10 succeeded", "00:00:20 running"));
}

TEST_F(Chains, AnOwedStepRunsThoughItsLeaderHasGone) {
  add_pipeline();
  jump(1h);
  edit("DELETE FROM tasks WHERE name = 'extract'");
  for (int step = 0; step < 3; ++step) end_jobs();
  EXPECT_THAT(started(), ElementsAre("extract", "transform", "load"));
}

TEST_F(Chains, AWaitingStepOutlastsASlipInItsRow) {
  add("name, interval", "'tick', '1h'");
  add("name, after_task, command", "'step', 'tick', 'x'");
  pass(2h, 1h);
  edit("UPDATE tasks SET env = '{' WHERE name = 'step'");
  end_jobs();
  edit("UPDATE tasks SET env = NULL");
  EXPECT_THAT(runs("task = 'step'"), ElementsAre("01:00:00 succeeded", "02:00:00 running"));
}

TEST_F(Chains, AnInvalidStepPassesItsCauseOn) {
  add_pipeline();
  edit("UPDATE tasks SET env = '{' WHERE name = 'transform'");
  jump(1h);
  end_jobs();
  EXPECT_THAT(state("SELECT detail FROM runs WHERE task = 'load'"),
              ElementsAre(HasSubstr("transform was skipped: the row is invalid")));
}

TEST_F(Chains, AMissingLeaderOrACycleIsInvalidUntilMended) {
  const auto invalid = [&] { return state("SELECT name FROM progress WHERE standing = 2 ORDER BY 1"); };
  add("name, after_task", "'b', 'a'), ('c', 'b'), ('d', 'c'");
  EXPECT_THAT(observer.errors, ElementsAre("after_task: there is no task called \"a\""));
  add("name, after_task", "'a', 'c'");
  EXPECT_THAT(invalid(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(observer.errors.back(), HasSubstr("a cycle"));
  edit("UPDATE tasks SET after_task = NULL, run_at = '2027-03-01 00:00:01' WHERE name = 'a'");
  EXPECT_THAT(invalid(), IsEmpty());
  pass(1s);
  EXPECT_THAT(runs(), SizeIs(4));
  edit("UPDATE tasks SET name = 'z' WHERE name = 'a'; DELETE FROM tasks WHERE name = 'c'");
  EXPECT_THAT(invalid(), ElementsAre("b", "d"));
}

class Alerts : public EngineTest {
 protected:
  Alerts() { add("name, cron, command", "'page', '@manual', 'x'"); }

  /// Ends the running alert jobs too.
  void end_all(int exit_code) {
    end_jobs(exit_code);
    end_jobs();
  }

  /// Each alert's TICKD_FAILED_ variables.
  [[nodiscard]] Rows alerts() const {
    Rows found;
    for (const Job& job : runner.started) {
      if (job.task->name != "page") continue;
      std::string& line = found.emplace_back();
      for (const Variable& variable : job.task->context.env)
        line += (line.empty() ? "" : " ") + variable.value.value();
    }
    return found;
  }
};

TEST_F(Alerts, ComeOnTheFirstFailureAndThenHourly) {
  add("name, interval, command, on_failure", "'job', '25m', 'x', 'page'");
  std::vector<std::size_t> counts;
  for (const int exit_code : {1, 1, 1, 1, 0, 1}) {
    jump(25min);
    end_all(exit_code);
    restart_after();
    counts.push_back(alerts().size());
  }
  EXPECT_THAT(counts, ElementsAre(1, 1, 1, 2, 2, 3));
  EXPECT_EQ(alerts().front(), "job failed 1");
  EXPECT_THAT(runner.started[1].task->context.input, HasSubstr(R"("output":"said")"));
}

TEST_F(Alerts, WaitForTheLastAttemptOrForTheSlotThatCancelsIt) {
  add("name, interval, command, on_failure, retries, retry_delay", "'job', '1m', 'x', 'page', 1, '5m'");
  jump(1min);
  end_jobs(1);
  EXPECT_THAT(alerts(), IsEmpty());
  jump(1min);
  EXPECT_THAT(alerts(), ElementsAre("job failed 1"));
}

TEST_F(Alerts, CoverTimeoutsInterruptionsAndInvalidRows) {
  options.host.on_failure = "page";
  restart_after();
  add("name, run_at, command, timeout", "'slow', '2027-01-01', 'x', '1s'");
  pass(1s);
  end_all(143);
  add("name, run_at, command", "'lost', '2027-01-01', 'x'");
  runner.alive.clear();
  restart_after();
  end_jobs();
  add("name, cron", "'bad', '0 25 * * *'");
  end_jobs();
  restart_after();
  EXPECT_THAT(alerts(), ElementsAre("slow timed_out 1", "lost interrupted 3", "bad invalid "));
}

TEST_F(Alerts, AStuckJobRaisesOne) {
  add("name, cron, command, on_failure", "'shop', '* * * * *', 'x', 'page'");
  pass(3min, 1min);
  EXPECT_THAT(alerts(), IsEmpty());
  pass(400min, 1min);
  EXPECT_THAT(alerts(), ElementsAre("shop stuck 1"));
}

TEST_F(Alerts, AFailingAlertRaisesNoOtherAndKeepsItsBriefForRetries) {
  add("name, cron, command", "'backstop', '@manual', 'x'");
  edit("UPDATE tasks SET on_failure = 'backstop', retries = 1 WHERE name = 'page'");
  add("name, run_at, command, on_failure", "'job', '2027-01-01', 'x', 'page'");
  end_jobs(1);
  end_jobs(1);
  restart_after(10s);
  end_jobs(1);
  EXPECT_THAT(alerts(), ElementsAre("job failed 1", "job failed 1"));
  EXPECT_THAT(runs("task = 'backstop'"), IsEmpty());
}

TEST_F(Alerts, AMissingAlertTaskIsLoudButStopsNothing) {
  add("name, run_at, command, on_failure", "'job', '2027-01-01', 'x', 'pager'");
  EXPECT_THAT(observer.notices, ElementsAre(HasSubstr("no task called \"pager\"")));
  end_jobs(1);
  EXPECT_THAT(observer.errors, ElementsAre(HasSubstr("ALERT NOT DELIVERED: job failed")));
  edit("UPDATE tasks SET on_failure = 'page', run_at = '2027-01-02' WHERE name = 'job'");
  end_jobs(1);
  EXPECT_THAT(alerts(), SizeIs(1)) << "the lost alert must not use up the hour";
}

TEST_F(Alerts, ComeForAJobWhoseRowHasGone) {
  add("name, run_at, command, on_failure", "'job', '2027-01-01', 'x', 'page'");
  edit("DELETE FROM tasks WHERE name = 'job'");
  end_jobs(1);
  EXPECT_THAT(alerts(), ElementsAre("job failed 1"));
}

TEST_F(Alerts, AreRetriedThroughTheAlertTasksOwnSlots) {
  edit("UPDATE tasks SET cron = '* * * * *', retries = 1, retry_delay = '90s'");
  add("name, run_at, command, on_failure", "'job', '2027-01-01', 'x', 'page'");
  end_jobs(1);
  end_jobs(1);
  pass(90s, 30s);
  EXPECT_THAT(alerts(), ElementsAre("job failed 1", "job failed 1"));
}

using RetryAfter = EngineTest;

TEST_F(RetryAfter, LengthensAWaitUpToThePolicysLongest) {
  add("run_at, command, retries", "'2027-01-01', 'x', 3");
  for (const Duration asked : {1s, 600s, 86400s}) {
    runner.end(runner.alive.begin()->first, 1, asked);
    step();
    restart_after();
    const Duration wait = std::clamp<Duration>(asked, 10s, 1h);
    jump(wait - 1ms);
    EXPECT_THAT(runner.alive, IsEmpty());
    jump(1ms);
    ASSERT_THAT(runner.alive, SizeIs(1));
  }
}

}  // namespace
}  // namespace tickd::test
