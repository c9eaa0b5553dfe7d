// Crashes, a full disk and clock steps, on the real daemon.

#include <algorithm>
#include <random>
#include <set>

#include <fmt/core.h>
#include <sys/resource.h>

#include "daemon/fixture.hpp"

namespace tickd::test {
namespace {

using Kill9 = DaemonTest;

TEST_F(Kill9, AtRandomMomentsNoSlotStartsTwiceAndEachIsOnRecord) {
  const std::string witness = R"('echo "$TICKD_TASK $TICKD_SCHEDULED_AT $TICKD_ATTEMPT" >>witness')";
  add("name, interval, overlap, missed, command", "'a', '15ms', 'skip', 'once', " + witness +
                                                      "), ('b', '40ms', 'queue', 'all', " + witness +
                                                      "), ('c', '25ms', 'allow', 'skip', " + witness);
  const std::string flags = "--history-runs 1000000 --max-running 3";
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): so that it repeats.
  constexpr std::size_t kRounds = 25;
  for (std::size_t round = 0; round < kRounds; ++round) {
    serve(flags);
    add("name, run_at, retries, retry_delay, command",
        fmt::format("'once{}', '2020-01-01', 9, '1ms', {}", round, witness));
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 60'000});
    kill_daemon();
  }
  serve(flags);
  sql("UPDATE tasks SET enabled = 0 WHERE interval NOT NULL");
  ASSERT_TRUE(has_runs("task GLOB 'once*' AND status = 'succeeded'", kRounds));
  ASSERT_TRUE(eventually([&] { return count_runs("finished_at IS NULL") == 0; }));

  const Rows seen = lines_of(file("witness"));
  const std::set<std::string> distinct(seen.begin(), seen.end());
  EXPECT_EQ(distinct.size(), seen.size());
  const Rows recorded = state(
      "SELECT task || ' ' || scheduled_at || ' ' || attempt FROM runs WHERE started_at NOT NULL ORDER BY 1");
  EXPECT_TRUE(std::ranges::includes(recorded, distinct));
  for (const auto& [task, period] : {std::pair{"a", 15}, {"b", 40}, {"c", 25}}) {
    EXPECT_THAT(
        state(fmt::format("SELECT sum(slots) - 1 - round((julianday(max(scheduled_at)) - "
                          "julianday(min(scheduled_at))) * 86400000 / {}) FROM runs WHERE task = '{}'",
                          period, task)),
        ElementsAre("0.0"))
        << task;
  }
}

TEST_F(Kill9, OfDaemonAndJobLeavesAnInterruptedRunAndTheNextSlotRuns) {
  serve();
  add("interval, command", fmt::format("'100ms', 'echo $$ >>pids; {}'", kBlock));
  const pid_t job = pids(1).front();
  kill_daemon();
  kill(job, SIGKILL);
  serve();
  EXPECT_THAT(pids(2), SizeIs(2));
  EXPECT_EQ(count_runs("id = 1 AND status = 'interrupted' AND finished_at NOT NULL"), 1U);
}

TEST_F(Kill9, ASurvivorGetsNoTwinWhileDescriptorsAreOut) {
  serve();
  add("interval, command", fmt::format("'50ms', 'echo $$ >>pids; {}'", kBlock));
  ASSERT_TRUE(eventually([&] { return !state("SELECT 1 FROM open_run WHERE process NOT NULL").empty(); }));
  kill_daemon();
  serve();
  ASSERT_TRUE(has_runs("status = 'interrupted'"));
  ASSERT_EQ(run(fmt::format("prlimit --pid {} --nofile=3:", daemon.value().pid())).status, 0);
  EXPECT_TRUE(has_runs("status <> 'missed'", count_runs("status <> 'missed'") + 10));
  EXPECT_EQ(count_runs("id = 1 AND finished_at IS NULL"), 1U);
  kill_daemon();
}

TEST_F(Kill9, ASurvivorGetsNoTwinEvenIfItsPidWasNeverStored) {
  serve();
  add("interval, command", fmt::format("'50ms', 'echo $$ >>pids; {}'", kBlock));
  ASSERT_TRUE(eventually([&] { return !state("SELECT 1 FROM open_run WHERE process NOT NULL").empty(); }));
  for (const bool pid_stored : {true, false}) {
    kill_daemon();
    if (!pid_stored) std::ignore = state("UPDATE open_run SET process = NULL");
    const std::size_t skipped = count_runs("status = 'skipped'");
    serve();
    ASSERT_TRUE(has_runs("status = 'skipped'", skipped + 3));
    EXPECT_THAT(pids(1), SizeIs(1));
  }
  release();
  EXPECT_TRUE(has_runs("status = 'succeeded'"));
  EXPECT_EQ(count_runs("status = 'interrupted' AND finished_at NOT NULL"), 1U);
}

TEST_F(Kill9, ASurvivorKeepsItsTimeout) {
  serve();
  add_now(std::string("echo $$ >pids; ") + kBlock, "timeout", "'2s'");
  const pid_t job = pids(1).front();
  kill_daemon();
  serve();
  EXPECT_TRUE(has_runs("status = 'timed_out'"));
  EXPECT_FALSE(is_alive(job));
}

using FullDisk = DaemonTest;

TEST_F(FullDisk, IsSaidOnceStartsNothingUnrecordedAndClearsByItself) {
  add("interval, command", "'20ms', 'echo $TICKD_RUN_ID >>witness'");
  // The log goes through a pipe, since the limit is on every file that the daemon writes.
  launch("mkfifo pipe; cat pipe >log & exec tickd serve --history-runs 100000 2>pipe");
  ASSERT_TRUE(logs("succeeded"));
  const auto limit_files_to = [&](rlim_t size) {
    const rlimit limit{.rlim_cur = size, .rlim_max = RLIM_INFINITY};
    ASSERT_EQ(prlimit(daemon.value().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  limit_files_to(4096);
  ASSERT_TRUE(logs("nothing starts until this clears"));
  const std::size_t started = occurrences(log(), " started");
  std::this_thread::sleep_for(500ms);
  EXPECT_EQ(occurrences(log(), " started"), started);
  limit_files_to(RLIM_INFINITY);
  EXPECT_TRUE(logs(" started", started + 3));
  EXPECT_EQ(occurrences(log(), "ERROR"), 1U);
  EXPECT_EQ(occurrences(log(), "resumed"), 1U);
  for (const std::string& id : lines_of(file("witness")))
    EXPECT_EQ(count_runs("started_at NOT NULL AND id = " + id), 1U);
}

/// libfaketime moves the daemon's wall clock, and nothing else's.
class FakedClock : public DaemonTest {
 protected:
  void set_clock(const std::string& time) const {
    const auto offset = std::chrono::round<std::chrono::seconds>(at(time) - current_instant());
    write_file(folder / "offset.new", fmt::format("{:+}\n", offset.count()));
    std::filesystem::rename(folder / "offset.new", folder / "offset");
  }

  void serve_at(const std::string& time) {
    set_clock(time);
    serve("", "exec env LD_PRELOAD=" FAKETIME_LIBRARY
              " FAKETIME_TIMESTAMP_FILE=$PWD/offset FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 "
              "NO_FAKE_STAT=1");
  }

  void SetUp() override {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "libfaketime and AddressSanitizer each need to be loaded first";
#endif
    DaemonTest::SetUp();
  }

  [[nodiscard]] Rows runs(const std::string& task) const {
    return state("SELECT substr(scheduled_at, 1, 16), status, slots FROM runs WHERE task = '" + task +
                 "' ORDER BY id");
  }
};

TEST_F(FakedClock, TwentyFiveYearsForwardThenBack) {
  add("name, cron", "'second', '* * * * * *'");
  serve_at("2030-01-01 00:00");
  ASSERT_TRUE(has_runs("1"));
  set_clock("2055-01-01 00:00");
  ASSERT_TRUE(has_runs("scheduled_at > '2054'"));
  EXPECT_EQ(count_runs("status = 'missed' AND slots > 788000000"), 1U);
  set_clock("2030-01-01 00:10");
  EXPECT_TRUE(has_runs("scheduled_at GLOB '2030-01-01T00:1*' AND status = 'succeeded'", 2));
}

TEST_F(FakedClock, ASmallStepBackRepeatsNoSlot) {
  add("name, cron, interval", "'minute', '* * * * *', NULL), ('pulse', NULL, '500ms'");
  serve_at("2030-01-01 00:00:57");
  ASSERT_TRUE(has_runs("task = 'minute'"));
  set_clock("2030-01-01 00:00:58");
  ASSERT_TRUE(logs("the clock jumped back"));
  ASSERT_TRUE(has_runs("task = 'pulse' AND scheduled_at > '2030-01-01T00:01:01'"));
  EXPECT_THAT(runs("minute"), ElementsAre("2030-01-01T00:01|succeeded|1"));
}

TEST_F(FakedClock, ASuspendOverASlot) {
  add("name, cron, missed", "'once', '30 20 * * *', NULL), ('skip', '30 20 * * *', 'skip'");
  serve_at("2030-01-01 19:00");
  set_clock("2030-01-02 08:00");
  ASSERT_TRUE(has_runs("1", 2));
  EXPECT_THAT(runs("once"), ElementsAre("2030-01-01T20:30|succeeded|1"));
  EXPECT_THAT(runs("skip"), ElementsAre("2030-01-01T20:30|missed|1"));
}

TEST_F(FakedClock, FrozenAcrossASlotItRunsLate) {
  add("name, cron", "'minute', '* * * * *'");
  serve_at("2030-01-01 00:00:20");
  daemon.value().signal(SIGSTOP);
  set_clock("2030-01-01 00:01:22");
  daemon.value().signal(SIGCONT);
  ASSERT_TRUE(has_runs("1"));
  EXPECT_THAT(runs("minute"), ElementsAre("2030-01-01T00:01|succeeded|1"));
}

TEST_F(FakedClock, DaylightSavingFiresOnceInTheGapAndOnceInTheRepeat) {
  add("name, cron, timezone", "'night', '30 2 * * *', 'Europe/Berlin'");
  serve_at("2027-03-28 00:59:57");
  ASSERT_TRUE(has_runs("1"));
  set_clock("2027-10-31 00:29:59");
  ASSERT_TRUE(has_runs("scheduled_at GLOB '2027-10-31*'"));
  set_clock("2027-11-01 01:30:01");
  ASSERT_TRUE(has_runs("scheduled_at GLOB '2027-11-01*'"));
  EXPECT_EQ(runs("night").front(), "2027-03-28T01:00|succeeded|1");
  EXPECT_THAT(state("SELECT scheduled_at FROM runs WHERE scheduled_at GLOB '2027-10-31*'"),
              ElementsAre("2027-10-31T00:30:00.000Z"));
}

TEST_F(FakedClock, ATimeoutIgnoresAStep) {
  serve_at("2030-01-01 00:00");
  add_now(kBlock, "timeout", "'1h'");
  ASSERT_TRUE(logs("started"));
  set_clock("2030-01-02 00:00");
  ASSERT_TRUE(logs("the clock jumped forward"));
  release();
  EXPECT_TRUE(has_runs("status = 'succeeded'"));
}

}  // namespace
}  // namespace tickd::test
