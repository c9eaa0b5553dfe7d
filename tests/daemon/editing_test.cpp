// The commands that edit and show tasks.

#include "daemon/cli_fixture.hpp"

namespace tickd::test {
namespace {

using Editing = CliTest;

TEST_F(Editing, WordsAfterTheDashesReachTheJobAsTheyAre) {
  serve();
  ok(R"(tickd add t --cron @manual --env A=1 --env 'B=x=y' -- printf '%s|' 'a b' '$A' "it's" --json)");
  EXPECT_EQ(ok("tickd run t --wait"), "a b|$A|it's|--json|");
  ok("tickd set t --env A=2 -- 'echo $A $B'");
  EXPECT_EQ(ok("tickd run t --wait"), "2 x=y\n");
}

TEST_F(Editing, TimesAreLocalAndANewScheduleReplacesTheOld) {
  ok("TZ=Asia/Kolkata tickd add a --run-at '2100-01-01 09:00'; tickd add b --timezone Europe/Berlin --run-at "
     "'2100-07-01 09:00' --timeout 1h");
  EXPECT_THAT(rows("SELECT run_at FROM tasks"),
              ElementsAre("2100-01-01T03:30:00.000Z", "2100-07-01T07:00:00.000Z"));
  EXPECT_THAT(json("tickd set b --interval 5m --timeout ''")["next"], SizeIs(3));
  EXPECT_THAT(rows("SELECT run_at, interval, timeout FROM tasks WHERE name = 'b'"), ElementsAre("|5m|"));
  EXPECT_EQ(json("tickd set b --interval 5m")["changed"], false);
}

TEST_F(Editing, AMistakeChangesNothing) {
  ok("tickd add pager --cron @manual");
  for (const auto& [flags, message] : std::vector<std::pair<std::string, std::string>>{
           {"--cron '0 25 * * *'", "cron: hour 25"},
           {"--interval 60", "needs a unit"},
           {"--interval 1m --cron @daily", "a second schedule"},
           {"", "no schedule"},
           {"--after-task pagr", "did you mean \"pager\"?"},
           {"--cron @daily --on-failure pagr", "did you mean \"pager\"?"},
           {"--run-at '2027-03-28 02:30' --timezone Europe/Berlin", "run_at: "},
           {"--cron @daily --env A", "NAME=VALUE"},
           {"--cron @daily --url 'http://a@b:c@d/'", "%40"},
       }) {
    EXPECT_THAT(run("tickd add t " + flags), fails_with(1, message));
  }
  EXPECT_THAT(run("tickd add pager --cron @daily"), fails_with(1, "already"));
  EXPECT_THAT(run("tickd add t --cron @daily ls -l"), fails_with(2, "after --"));
  EXPECT_THAT(run("tickd remove pager nope"), fails_with(1, "no task called \"nope\""));
  EXPECT_THAT(run("tickd remove"), fails_with(2, "--tag"));
  ok("tickd add t --cron @daily --dry-run");
  EXPECT_THAT(rows("SELECT name FROM tasks"), ElementsAre("pager"));
}

TEST_F(Editing, EnableDisableAndRemoveSayWhatChanged) {
  add("name, cron, tags", "'a', '@daily', 'x'), ('b', '0 25 * * *', 'X, y'), ('c', '@daily', NULL");
  EXPECT_EQ(ok("tickd disable --tag x"), "Disabled a, b.\n");
  EXPECT_EQ(json("tickd enable a 3")["tasks"], Json({"a"}));
  EXPECT_EQ(ok("tickd remove TIMER_3"), "Removed c.\n");
  EXPECT_EQ(ok("tickd list --names --state disabled"), "b\n");
}

TEST_F(Editing, ARemovedTaskCanStillBeKilledAndResumed) {
  serve();
  add_now(kBlock, "name", "'t'");
  ASSERT_TRUE(has_runs("status = 'running'"));
  EXPECT_THAT(ok("tickd pause t; tickd remove t; tickd kill t; tickd resume t"),
              AllOf(HasSubstr("was killed"), HasSubstr("Resumed task t")));
}

TEST_F(Editing, ActingNeedsADaemon) {
  ok("tickd add t --cron @manual");
  for (const char* command : {"tickd run t", "tickd kill t"})
    EXPECT_THAT(run(command), fails_with(1, "no daemon is serving"));
  EXPECT_EQ(run("tickd status").status, 1);
  EXPECT_THAT(rows("SELECT * FROM tickd_requests"), IsEmpty());
}

using Looking = CliTest;

TEST_F(Looking, LogsFollowsARunningJob) {
  serve();
  add_now(std::string("echo first; ") + kBlock + "; echo last", "name", "'t'");
  ASSERT_TRUE(has_runs("status = 'running'"));
  EXPECT_EQ(ok("tickd logs t --follow | { read -r line; echo $line; rm hold; cat; }"), "first\nlast\n");
  ok("tickd remove t");
  EXPECT_EQ(json("tickd logs t")["output"], "first\nlast\n");
  EXPECT_EQ(json("tickd history")[0]["status"], "succeeded");
}

TEST_F(Looking, StatusProbesOneTask) {
  serve();
  ok("tickd add t --cron @manual -- test -e hold");
  EXPECT_EQ(run("tickd status --task t --max-age 26h").status, 1);
  EXPECT_THAT(ok("tickd run t --wait; tickd status --task t --max-age 26h"),
              StartsWith("OK: t last succeeded"));
  EXPECT_EQ(run("sleep 0.01; tickd status --task t --max-age 1ms").status, 1);
  EXPECT_EQ(run("rm hold; tickd run t --wait; tickd status --task t").status, 1);
  EXPECT_THAT(ok("tickd status"), HasSubstr("Failing: t, "));
}

TEST_F(Looking, TablesFitATerminalAndOnlyThatGetsColour) {
  add("name, cron",
      "'夜間バックアップ' || printf('%.80c', 'x') || char(27) || '[2J', '5,10,15 1-3,7 1,15 JAN,JUL *'");
  const auto on_terminal = [&](const std::string& variables) {
    return ok("script -qec 'stty cols 70; TERM=xterm " + variables +
              " tickd list 2>/dev/null' /dev/null </dev/null");
  };
  EXPECT_THAT(on_terminal(""), HasSubstr("\033[32mscheduled"));
  write_file(folder / "plain", on_terminal("NO_COLOR=1"));
  EXPECT_THAT(file("plain"), AllOf(HasSubstr("…"), Not(HasSubstr("\033"))));
  EXPECT_LE(std::stoi(ok("LC_ALL=C.UTF-8 wc -L <plain")), 70);
  EXPECT_THAT(ok("tickd list"), AllOf(HasSubstr(std::string(80, 'x')), Not(HasSubstr("\033"))));
}

TEST_F(Looking, ShowHidesAPassword) {
  EXPECT_THAT(ok("tickd add t --cron @manual --url https://ann:hunter2@example.com/; tickd show t"),
              AllOf(HasSubstr("ann:***@"), Not(HasSubstr("hunter"))));
}

TEST_F(Looking, CheckNamesEachBadRowOfADatabase) {
  add("name, cron", "'good', '@daily'), ('bad', '0 25 * * *'");
  EXPECT_THAT(run("tickd check"), fails_with(1, "bad: cron: hour 25"));
  EXPECT_THAT(run("tickd check tasks.db"), fails_with(1, "bad: cron: hour 25"));
}

TEST_F(Looking, ABackupTakenUnderLoadRepeatsNothingWhenRestored) {
  add("interval", "'1ms'");
  add_now("echo >>ran");
  serve();
  ASSERT_TRUE(has_runs("task_id = 2 AND status = 'succeeded'"));
  ok("tickd backup saved/");
  EXPECT_THAT(run("tickd backup saved"), fails_with(1, "--force"));
  EXPECT_THAT(run("tickd backup --db saved/tasks.db . --force"), fails_with(1, "stop it first"));
  stop_daemon();
  sql("DELETE FROM tasks");
  ok("tickd backup --db saved/tasks.db . --force");
  serve();
  EXPECT_EQ(json("tickd show 2")["runs"][0]["status"], "succeeded");
  EXPECT_EQ(json("tickd show 2")["state"], "finished");
  EXPECT_EQ(file("ran"), "\n");
}

using Help = CliTest;

TEST_F(Help, EveryCommandHasAnExampleAndIsInTheManPage) {
  const Rows names = lines_of(ok("tickd --help | awk '/^  / {print $1}'"));
  ASSERT_GT(names.size(), 20);
  const Result page = run("tickd man | MANWIDTH=120 man --warnings -l -");
  EXPECT_EQ(page.err, "");
  for (const std::string& name : names) {
    EXPECT_THAT(ok("tickd " + name + " --help"), testing::ContainsRegex("Example:\n.*tickd " + name));
    EXPECT_THAT(page.out, HasSubstr("tickd " + name));
  }
}

TEST_F(Help, BashCompletesCommandsFlagsAndTasks) {
  add("name, cron", "'dump', '@daily'), ('d $(touch ran)', '@daily'");
  write_file(
      folder / "try",
      R"(source <(tickd completion bash); COMP_WORDS=(tickd "$@"); COMP_CWORD=$#; _tickd; printf '%s\n' "${COMPREPLY[@]}")");
  EXPECT_EQ(ok("bash try hi"), "history\n");
  EXPECT_EQ(ok("bash try add x --retr"), "--retries\n--retry-delay\n");
  EXPECT_EQ(ok("bash try add x --overlap q"), "queue\n");
  EXPECT_EQ(ok("TICKD_DB=none.db bash try why --db tasks.db d"), "dump\nd\\ \\$\\(touch\\ ran\\)\n");
  EXPECT_FALSE(exists(folder / "ran"));
}

TEST_F(Help, ZshCompletesCommandsFlagsAndTasks) {
  add("name, cron", "'dump', '@daily'");
  write_file(folder / "try", R"(zmodload zsh/zpty; zpty shell zsh -fi
zpty -w shell 'autoload compinit; compinit -uD; source <(tickd completion zsh); echo rea""dy'
zpty -r shell seen '*ready*'
zpty -w shell $'tickd hist\tdu\t--fai\t\C-aecho >line \C-e; exit'
zpty -r shell >/dev/null; cat line)");
  EXPECT_EQ(ok("TERM=xterm zsh try"), "tickd history dump --failed\n");
}

}  // namespace
}  // namespace tickd::test
