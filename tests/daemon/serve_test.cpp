// Live edits, the log and stopping.

#include <nlohmann/json.hpp>

#include "daemon/fixture.hpp"

namespace tickd::test {
namespace {

using Serve = DaemonTest;

TEST_F(Serve, FollowsEditsFromTheSqliteShellByFileEventsAlone) {
  serve("--poll-interval 1h");
  const auto edit = [&](const std::string& statement, const std::string& expected) {
    ASSERT_EQ(run("sqlite3 tasks.db \"" + statement + "\"").status, 0);
    EXPECT_TRUE(logs("TIMER_1 (hi)" + expected)) << statement;
  };
  edit("INSERT INTO tasks (name, interval, command) VALUES ('hi', '50ms', 'echo one')", " | one");
  edit("UPDATE tasks SET command = 'echo two'", " | two");
  edit("UPDATE tasks SET interval = '1h'", ": rescheduled, every 1h");
  edit("UPDATE tasks SET enabled = 0", ": disabled");
  edit("DELETE FROM tasks", ": removed");
}

TEST_F(Serve, NeverLocksAUserOutOrWritesTheTaskFile) {
  add("interval", "'2ms'), ('3ms'");
  serve();
  const std::string before = file("tasks.db") + file("tasks.db-wal");
  ASSERT_TRUE(logs("succeeded", 200));
  EXPECT_TRUE(file("tasks.db") + file("tasks.db-wal") == before);
  EXPECT_EQ(run("for i in $(seq 200); do sqlite3 tasks.db \"UPDATE tasks SET description = $i\"; done").err,
            "");
}

TEST_F(Serve, FollowsAFileRenamedOverItsOwn) {
  serve();
  add("name, cron", "'old', '@yearly'");
  ASSERT_EQ(run("sqlite3 tasks.db '.backup b.db' && sqlite3 b.db \"UPDATE tasks SET name = 'new', cron = '* "
                "* * * * *'\" && mv b.db tasks.db")
                .status,
            0);
  EXPECT_TRUE(has_runs("task = 'new'"));
  add_now("echo later");
  EXPECT_TRUE(logs("| later"));
}

TEST_F(Serve, JsonLogIsOneObjectAnEventWhateverJobsPrint) {
  serve("--log-format json");
  add_now(R"(printf 'a"b\377\r\n'; exit 3)", "name", "'two' || char(10) || 'lines'");
  ASSERT_TRUE(logs("exit status 3"));
  Rows events;
  for (const std::string& line : lines_of(log())) {
    const auto event = nlohmann::json::parse(line);
    if (event.value("timer", "") != "TIMER_1") continue;
    EXPECT_EQ(event["task"], "two\nlines");
    events.push_back(event.value("status", event["event"] == "output" ? event["message"] : event["event"]));
  }
  EXPECT_THAT(events, ElementsAre("added", "running", "a\"b\uFFFD", "failed"));
}

TEST_F(Serve, AJobCannotForgeALogLine) {
  serve();
  add_now(R"(printf 'x\r2027 ERROR forged\033[2J\342\200\250y\n2027 ERROR forged\n')", "name",
          "'a' || char(10) || '2027 ERROR forged'");
  ASSERT_TRUE(logs("succeeded"));
  for (const std::string& line : lines_of(log()))
    EXPECT_THAT(line, testing::MatchesRegex("[0-9T:.-]{23}Z INFO  [ -~]*"));
}

TEST_F(Serve, TheLogFileRotates) {
  add("interval", "'1ms'");
  serve("--log-file out/t.log --log-file-size 2KiB --log-files 2");
  ASSERT_TRUE(logs("succeeded", 200));
  daemon.value().signal(SIGTERM);
  ASSERT_EQ(daemon.value().wait(), 0);
  EXPECT_EQ(run("ls out; find out -type f -size +2k -o -perm /o=rwx").out, "t.1.log\nt.2.log\nt.log\n");
  EXPECT_THAT(file("out/t.log"), testing::EndsWith("tickd stopped\n"));
}

TEST_F(Serve, AStuckOrClosedLogReaderStopsNothing) {
  add("interval, command", "'20ms', 'seq 20000'");
  for (const std::string reader : {"while [ -e hold ]; do sleep 0.1; done", "true"}) {
    const std::string after = state("SELECT coalesce(max(id), 0) FROM runs").front();
    launch("rm -f pipe; mkfifo pipe; { " + reader + "; } <pipe & exec tickd serve 2>pipe");
    EXPECT_TRUE(has_runs("status = 'succeeded' AND id > " + after, 50));
    daemon.value().signal(SIGTERM);
    EXPECT_EQ(daemon.value().wait(), 0);
  }
}

using Stopping = DaemonTest;

TEST_F(Stopping, WaitsForRunningJobsAndStartsNoMore) {
  serve();
  add_now(std::string(kBlock) + "; echo finished");
  ASSERT_TRUE(logs("started"));
  daemon.value().signal(SIGTERM);
  ASSERT_TRUE(logs("stopping"));
  add_now("true");
  release();
  EXPECT_EQ(daemon.value().wait(), 0);
  EXPECT_THAT(state("SELECT status FROM runs"), ElementsAre("succeeded"));
  EXPECT_EQ(output(), "finished\n");
}

TEST_F(Stopping, TheTimeoutOrASecondSignalEndsTheJobs) {
  for (const bool by_signal : {false, true}) {
    std::filesystem::remove(folder / "pids");
    serve(by_signal ? "" : "--shutdown-timeout 50ms");
    add_now(std::string("echo $$ >pids; ") + kBlock);
    const pid_t job = pids(1).front();
    daemon.value().signal(SIGTERM);
    if (by_signal) daemon.value().signal(SIGINT);
    EXPECT_EQ(daemon.value().wait(), 0);
    EXPECT_FALSE(is_alive(job));
  }
  EXPECT_EQ(count_runs("status = 'interrupted' AND detail = 'the daemon was stopped'"), 2U);
}

}  // namespace
}  // namespace tickd::test
