// The work that people bring to tickd, from start to end.

#include "daemon/cli_fixture.hpp"
#include "daemon/loopback.hpp"

namespace tickd::test {
namespace {

using Story = CliTest;

TEST_F(Story, ANightlyDump) {
  const HttpServer pager(200);
  serve();
  ok("tickd add page-me --cron @manual --url " + pager.url());
  EXPECT_THAT(ok("tickd add pg-nightly --cron '30 2 * * *' --timezone Europe/Berlin --timeout 3h --retries 2 "
                 "--on-failure page-me -- 'echo dumped'"),
              AllOf(HasSubstr("at 02:30 every day (Europe/Berlin)"),
                    testing::ContainsRegex("(02:30:00 CES?T[^\n]*\n.*){3}")));
  EXPECT_EQ(ok("tickd run pg-nightly --wait"), "dumped\n");

  ok("tickd set pg-nightly --retry-delay 1ms -- 'echo try $TICKD_ATTEMPT; exit 7'");
  const Result failed = run("tickd run pg-nightly --wait");
  EXPECT_EQ(failed.status, 7);
  EXPECT_EQ(failed.out, "try 1\ntry 2\ntry 3\n");
  ASSERT_TRUE(has_runs("task = 'page-me' AND status = 'succeeded'"));
  EXPECT_THAT(pager.requests(), ElementsAre(HasSubstr("pg-nightly failed")));

  ok("tickd set page-me -- false; tickd add slow --cron @daily --timeout 20ms --on-failure page-me -- sleep "
     "60");
  EXPECT_EQ(run("tickd run slow --wait").status, 124);
  EXPECT_TRUE(logs("ALERT NOT DELIVERED: slow timed_out"));
}

TEST_F(Story, AnAppsReminders) {
  serve("--max-running 8");
  EXPECT_THAT(error_of([&] { add("run_at, command", "'tomorrow', 'true'"); }),
              HasSubstr("run_at: not a time"));
  sql(R"(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
         INSERT INTO tasks (run_at, argv, input) SELECT datetime('now'), '["tee", "-a", "sent"]', '$(id) ' || i || char(10) FROM n)");
  ASSERT_TRUE(has_runs("status = 'succeeded'", 200));
  EXPECT_EQ(ok("sort -u sent | grep -c '^$(id) '; wc -l <sent"), "200\n200\n");
  add("run_at", "'2100-01-01'");
  EXPECT_THAT(json("tickd prune --older-than 1h")["tasks"], IsEmpty());
  EXPECT_THAT(json("tickd prune")["tasks"], SizeIs(200));
  EXPECT_THAT(rows("SELECT run_at FROM tasks"), ElementsAre("2100-01-01"));
}

TEST_F(Story, AContainerInPlaceOfSupercronic) {
  const auto swap_in = [&](const std::string& version, const std::string& text) {
    create_directory(folder / version);
    write_file(folder / version / "crontab", text);
    ok("ln -s " + version + " ..new && mv -T ..new ..data");
  };
  const auto start = [&] { serve("--crontab crontab --dialect supercronic", "exec env WHO=container"); };
  swap_in("v1", "* * * * * * * echo $WHO $(date +%F | wc -c)\n");
  ok("ln -s ..data/crontab crontab");
  start();
  EXPECT_TRUE(logs("| container 11"));
  swap_in("v2", "* * * * * * * echo second\n");
  EXPECT_TRUE(logs("| second"));
  swap_in("v3", "61 * * * * echo broken\n");
  EXPECT_TRUE(logs("crontab was not taken up; the tasks stay as they were"));
  EXPECT_THAT(log(), HasSubstr("crontab:1: "));
  stop_daemon();
  start();
  EXPECT_THAT(rows("SELECT command FROM tasks"), ElementsAre("echo second"));
  EXPECT_EQ(run("tickd serve --db new.db --crontab crontab").status, 1);
  EXPECT_THAT(run("TZDIR=/none tickd serve --db new.db --timezone Europe/Berlin"),
              fails_with(1, "time zone"));
}

TEST_F(Story, TasksInGit) {
  const std::string kept =
      R"({"name": "tick", "interval": "1h"}, {"name": "once", "run_at": "2020-01-01", "command": "echo >>ran"})";
  write_file(folder / "tasks.json", "[" + kept + R"(, {"name": "old", "cron": "@daily"}])");
  EXPECT_EQ(ok("TICKD_DB=none.db tickd check tasks.json"), "3 tasks, no errors.\n");
  serve();
  ok("tickd add mine --cron @daily");
  EXPECT_EQ(json("tickd apply tasks.json --prune")["added"], 3);
  ASSERT_TRUE(has_runs("task = 'once' AND status = 'succeeded'"));
  const Json next = json("tickd show tick")["next_at"];
  ok("tickd pause once");
  EXPECT_EQ(json("tickd apply tasks.json --prune")["changed"], false);

  write_file(folder / "tasks.json", "[" + kept + "]");
  EXPECT_EQ(ok("tickd apply tasks.json --prune"), "- old\n0 added, 0 updated, 1 removed, 2 unchanged.\n");
  for (const char* bad : {"", "[]", R"([{"name": "tick", "intervall": "2h"}])",
                          R"([{"name": "a", "cron": "@daily"}, {"name": "b", "cron": "0 25 * * *"}])"}) {
    write_file(folder / "tasks.json", bad);
    EXPECT_EQ(run("tickd apply tasks.json --prune").status, 1) << bad;
  }
  EXPECT_THAT(rows("SELECT name FROM tasks ORDER BY id"), ElementsAre("mine", "tick", "once"));
  EXPECT_EQ(json("tickd show tick")["next_at"], next);
  EXPECT_THAT(json("tickd status")["pauses"], SizeIs(1));
  EXPECT_EQ(file("ran"), "\n");
}

TEST_F(Story, WhyItDidNotRun) {
  const auto why = [&](const std::string& task, const std::string& cause) {
    Json answer;
    EXPECT_TRUE(eventually([&] { return (answer = json("tickd why " + task))["cause"] == cause; })) << answer;
    return answer["message"].get<std::string>();
  };
  serve();
  add("name, cron, enabled",
      "'off', '@daily', 0), ('bad', '0 25 * * *', 1), ('feb', '0 0 30 2 *', 1), ('moved', '@yearly', 1), "
      "('held', '@yearly', 1");
  add_now("no-such-program", "name", "'lost'");
  add("name, after_task", "'next', 'lost'");
  add("name, interval, mutex, command", std::string("'slow', '50ms', 'm', '") + kBlock + "'");
  EXPECT_THAT(why("slow", "overlap"), HasSubstr("is still going"));
  add_now("true", "name, mutex", "'queued', 'm'");
  ok("tickd pause held --reason upgrade; tickd set moved --cron '0 0 2 1 *'; tickd run lost");
  EXPECT_THAT(why("queued", "waiting"), HasSubstr("mutex m is held"));
  EXPECT_THAT(why("lost", "failed"), HasSubstr("exit status 127 (the command was not found)"));
  EXPECT_THAT(why("next", "upstream"), HasSubstr("upstream task lost failed"));
  EXPECT_THAT(why("held", "paused"), HasSubstr("upgrade"));
  EXPECT_THAT(why("bad", "invalid"), HasSubstr("hour 25"));
  EXPECT_THAT(why("moved", "edited"), HasSubstr("schedule was edited"));
  EXPECT_THAT(why("off", "disabled"), StartsWith("off is disabled"));
  EXPECT_THAT(why("feb", "never_due"), HasSubstr("never due"));

  release();
  ok("tickd add night --run-at +1h");
  stop_daemon();
  ok("tickd set night --run-at now");
  EXPECT_THAT(why("night", "down"), StartsWith("No daemon is serving this database: the last one stopped"));
  serve();
  EXPECT_THAT(why("night", "down"), HasSubstr("the daemon was down from"));
  EXPECT_THAT(run("tickd why night --db tsks.db"), fails_with(1, "did you mean \"tasks.db\"?"));
  EXPECT_THAT(run("tickd why nigth"), fails_with(1, "did you mean \"night\"?"));
}

TEST_F(Story, AMaintenanceWindow) {
  add("name, interval, tags, enabled",
      "'vacuum', '20ms', 'night, db', 1), ('retired', '20ms', 'db', 0), ('other', '20ms', NULL, 1");
  serve();
  ok("tickd pause --tag db --for 2h --reason upgrade");
  EXPECT_THAT(ok("tickd status"),
              testing::ContainsRegex("Paused: tag db since .* \\(in (2h|1h59m)\\): upgrade"));
  ASSERT_TRUE(has_runs("task = 'other'", count_runs("task = 'other'") + 10));
  ok("tickd run vacuum --wait; tickd pause --tag db --for 200ms --reason upgrade");
  ASSERT_TRUE(has_runs("status = 'skipped'"));
  EXPECT_THAT(state("SELECT task, slots > 10, detail FROM runs WHERE status = 'skipped'"),
              ElementsAre("vacuum|1|paused: upgrade"));
  EXPECT_EQ(count_runs("task = 'retired'"), 0);
  EXPECT_THAT(json("tickd status")["pauses"], IsEmpty());
  EXPECT_THAT(run("tickd pause --tag nigth"), fails_with(1, "did you mean \"night\"?"));
}

TEST_F(Story, ExtractTransformLoad) {
  serve("--on-failure page");
  ok("tickd add page --cron @manual -- 'echo $TICKD_FAILED_TASK >>paged'; tickd add extract --cron @manual "
     "-- 'echo $TICKD_SCHEDULED_AT >>seen'");
  ok("tickd add transform --after-task extract -- 'test -e mended && echo $TICKD_SCHEDULED_AT >>seen'");
  ok("tickd add load --after-task transform -- 'echo $TICKD_SCHEDULED_AT >>seen'; tickd run extract --slot "
     "2027-01-01T03:00Z");
  ASSERT_TRUE(
      has_runs("(task = 'load' AND status = 'skipped') OR (task = 'page' AND status = 'succeeded')", 2));
  ok("touch mended; tickd run transform --wait");
  ASSERT_TRUE(has_runs("task = 'load' AND status = 'succeeded'"));
  EXPECT_THAT(lines_of(file("seen")), AllOf(SizeIs(3), testing::Each("2027-01-01T03:00:00.000Z")));
  EXPECT_EQ(file("paged"), "transform\n");
}

TEST_F(Story, MovingAServerOffCron) {
  serve();
  create_directory(folder / "cron.d");
  write_file(folder / "cron.d/shop",
             "MAILTO=ops@example.com\n@reboot daemon touch booted\n17 3 29 2 * nobody date +\\%F\n");
  write_file(folder / "cron.d/shop.dpkg-old", "nonsense\n");
  EXPECT_THAT(run("cat cron.d/shop | tickd import - --dry-run").err,
              HasSubstr("looks like a system crontab"));
  EXPECT_THAT(run("printf '@daily ok\\n0 24 * * * bad\\n' | tickd import -").err, HasSubstr("stdin:2: "));
  EXPECT_THAT(ok("echo '@daily /bin/ok' | tickd import - --dry-run"), HasSubstr("1 added"));
  ASSERT_THAT(rows("SELECT id FROM tasks"), IsEmpty());

  EXPECT_THAT(run("tickd import cron.d").err,
              AllOf(HasSubstr("shop.dpkg-old: warning: skipped"), HasSubstr("first run at the next boot")));
  EXPECT_THAT(rows("SELECT run_as, mailto, command FROM tasks"),
              ElementsAre("daemon|ops@example.com|touch booted", "nobody|ops@example.com|date +%F"));
  ASSERT_TRUE(logs("added", 2));
  EXPECT_EQ(count_runs("1"), 0);
  ok("tickd add soon --run-at +1h -- true");
  const Result back = run("tickd export --format crontab");
  EXPECT_THAT(back.out, AllOf(HasSubstr("MAILTO=ops@example.com\n@reboot daemon touch booted\n"),
                              HasSubstr("17 3 29 2 * nobody date +\\%F\n")));
  EXPECT_THAT(back.err, HasSubstr("soon: warning: left out"));
}

TEST_F(Story, AnEveryMinuteJobHangs) {
  serve();
  ok(std::string("tickd add page --cron @manual -- 'echo $TICKD_FAILED_STATUS >>paged'; tickd add shop "
                 "--interval 20ms --on-failure page -- 'echo $$ >>pids; ") +
     kBlock + "'");
  ASSERT_TRUE(has_runs("status = 'skipped'", 20));
  ASSERT_THAT(pids(1), SizeIs(1));
  EXPECT_THAT(ok("tickd status"), HasSubstr("Stuck: shop"));
  EXPECT_EQ(run("tickd status --task shop").status, 1);
  EXPECT_THAT(ok("tickd kill shop"), HasSubstr("was killed"));
  EXPECT_FALSE(is_alive(pids(1).front()));
  ASSERT_TRUE(has_runs("task = 'page' AND status = 'succeeded'"));
  EXPECT_EQ(file("paged"), "stuck\n");
}

TEST_F(Story, RootsCommandsLeaveNothingThatLocksTheDaemonOut) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  ok("chmod 755 .; install -d -o nobody -g nogroup own; cp $(command -v tickd) .; export TICKD_DB=own/t.db; "
     "setpriv --reuid nobody --regid nogroup --clear-groups ./tickd init && tickd add a --cron @daily && "
     "tickd list && tickd backup own/copy.db");
  EXPECT_EQ(ok("find own ! -user nobody"), "");
}

}  // namespace
}  // namespace tickd::test
