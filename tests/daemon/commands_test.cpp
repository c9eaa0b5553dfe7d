#include "daemon/cli_fixture.hpp"

namespace tickd::test {
namespace {

using Commands = CliTest;

TEST_F(Commands, WrongUsageExitsTwoWithASuggestion) {
  EXPECT_THAT(run("tickd lsit"), fails_with(2, "did you mean list?"));
  EXPECT_THAT(run("tickd serve --max-runing=3"), fails_with(2, "did you mean --max-running?"));
  EXPECT_THAT(run("tickd list extra"), fails_with(2, "unexpected argument"));
  EXPECT_THAT(run("tickd list --db"), fails_with(2, "db"));
  EXPECT_THAT(run("tickd next"), fails_with(2, "needs --cron"));
  EXPECT_THAT(run("tickd --version").out, testing::StartsWith("tickd 0."));
  EXPECT_THAT(run("tickd --help").out, HasSubstr("serve"));
  EXPECT_THAT(run("tickd next --help").out, HasSubstr("Example:"));
}

TEST_F(Commands, NextNeedsNoDatabase) {
  const std::string next = "tickd next --timezone America/New_York --after '2027-03-13 12:00' -n 2 --cron ";
  EXPECT_EQ(run(next + "'30 2 * * *' --json").out,
            "[\"2027-03-14T07:00:00.000Z\",\"2027-03-15T06:30:00.000Z\"]\n");
  EXPECT_EQ(run(next + "'0 0 30 2 *' --json").out, "[]\n");
  EXPECT_THAT(run(next + "'30 2 * * *'").out,
              HasSubstr("at 02:30 every day (America/New_York)\nafter Sat 2027-03-13 12:00:00 EST"));
  EXPECT_THAT(run(next + "'0 25 * * *'"), fails_with(1, "hour 25 is outside 0-23"));
  EXPECT_THAT(run("TZ=Mars/Olympus tickd next --cron @daily"), fails_with(1, "unknown time zone"));
}

TEST_F(Commands, ListShowsEachStateWithOrWithoutADaemon) {
  add("name, cron, enabled",
      "'later', '0 0 0 1 1 ? 2100', 1), ('off', '@daily', 0), ('bad', '0 25 * * *', 1), ('feb30', '0 0 30 2 "
      "*', 1), ('byhand', '@manual', 1");
  add("name, run_at, argv, env, retries", R"('done', '2020-01-01', '["true"]', '{"A": "b"}', 2)");
  add_now(kBlock, "mutex", "'m'");
  add_now("true", "mutex", "'m'");
  EXPECT_THAT(run("tickd list").err, HasSubstr("No daemon is serving"));
  serve("--timezone Asia/Kolkata");
  ASSERT_TRUE(has_runs("status = 'succeeded'"));
  const Json tasks = Json::parse(run("tickd list --json").out);
  Rows states;
  for (const Json& task : tasks) states.push_back(task["state"]);
  EXPECT_THAT(states, ElementsAre("scheduled", "disabled", "invalid", "never", "idle", "finished", "running",
                                  "waiting"));
  EXPECT_EQ(tasks[0]["next_at"], "2099-12-31T18:30:00.000Z");
  EXPECT_THAT(tasks[2]["error"].get<std::string>(), HasSubstr("cron: hour 25"));
  EXPECT_EQ(Json({tasks[5]["argv"], tasks[5]["env"], tasks[5]["retries"], tasks[5]["enabled"]}).dump(),
            R"([["true"],{"A":"b"},2,true])");
  EXPECT_EQ(run("tickd list").err, "");
}

TEST_F(Commands, OnlyInitAndServeCreateADatabase) {
  EXPECT_THAT(run("tickd list --db taks.db"), fails_with(1, "there is no database at"));
  EXPECT_FALSE(exists(folder / "taks.db"));
  EXPECT_EQ(run("TICKD_DB= XDG_DATA_HOME=$PWD/data tickd init").status, 0);
  EXPECT_TRUE(exists(folder / "data/tickd/tasks.state.db"));
}

TEST_F(Commands, ADamagedDatabaseIsAnErrorAndIsLeftAlone) {
  sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) INSERT INTO tasks "
      "(cron, description) SELECT '@yearly', printf('%.200c', 'x') FROM n");
  std::string bytes = file("tasks.db");
  bytes.replace(bytes.size() / 2, 50'000, 50'000, 'x');
  for (const auto& [content, cause] : {std::pair<std::string, std::string>{bytes, "malformed"},
                                       {std::string(9000, 'x'), "not a database"}}) {
    write_file(folder / "tasks.db", content);
    for (const char* command : {"tickd serve --log-level error", "tickd list --json", "tickd init"}) {
      EXPECT_THAT(run(command), fails_with(1, cause)) << command;
    }
    EXPECT_TRUE(file("tasks.db") == content);
  }
}

TEST_F(Commands, ASecondDaemonNamesTheFirst) {
  serve();
  EXPECT_THAT(run("ln -s tasks.db link.db; tickd serve --db link.db"),
              fails_with(1, "pid " + std::to_string(daemon.value().pid())));
}

TEST_F(Commands, ADeletedLockIsTakenAgain) {
  serve();
  std::filesystem::remove(folder / "tasks.db.lock");
  EXPECT_TRUE(eventually([&] { return run("tickd list").err.empty(); }));
}

TEST_F(Commands, PathsThatCannotBeMeantAreRefused) {
  EXPECT_THAT(run("tickd serve --log-file ./tasks.db"), fails_with(1, "that is the database"));
  EXPECT_THAT(run("tickd init --db mysql://host/db"), fails_with(1, "give the path of a SQLite file"));
  EXPECT_THAT(run("tickd init --db ."), fails_with(1, "is a folder"));
}

TEST_F(Commands, ServeRefusesWhatEveryoneCanWrite) {
  EXPECT_THAT(run("mkdir -m 1777 open; tickd serve --db open/t.db"), fails_with(1, "allow_shared_folder"));
  EXPECT_TRUE(is_empty(folder / "open"));
  EXPECT_THAT(run("chmod o+w tasks.db; tickd serve"), fails_with(1, "everyone can write"));
  serve("--allow-shared-folder");
}

TEST_F(Commands, ARootDaemonTrustsOnlyTheNamedGroup) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  EXPECT_THAT(run("chown nobody tasks.db; tickd serve"), fails_with(1, "account nobody can write"));
  EXPECT_THAT(run("chown root:nogroup tasks.db; tickd serve"), fails_with(1, "group nogroup can write"));
  serve("--trusted-group nogroup");
}

TEST_F(Commands, AReadOnlyFolderIsNamed) {
  const std::string as_user =
      geteuid() == 0
          ? "chmod 755 .; cp $(command -v tickd) .; setpriv --reuid nobody --regid nogroup --clear-groups ./"
          : "";
  EXPECT_THAT(run("mkdir -m 555 shut; " + as_user + "tickd serve --db shut/t.db"),
              fails_with(1, "Permission denied"));
}

using Config = DaemonTest;

TEST_F(Config, AFlagBeatsAVariableWhichBeatsTheFile) {
  write_file(folder / "c.json",
             "\xEF\xBB\xBF// comment\r\n{ /* another */ \"timezone\": \"Asia/Kolkata\" }\r\n");
  const std::string next = "tickd next --cron @daily --config c.json";
  EXPECT_THAT(run(next).out, HasSubstr("(Asia/Kolkata)"));
  EXPECT_THAT(run("TICKD_TIMEZONE=Europe/Berlin " + next).out, HasSubstr("(Europe/Berlin)"));
  EXPECT_THAT(run("TICKD_TIMEZONE=Europe/Berlin " + next + " --timezone UTC").out, HasSubstr("(UTC)"));
}

TEST_F(Config, MistakesNameTheirPlace) {
  for (const auto& [content, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"max_runing": 3})", R"(c.json: unknown key "max_runing"; did you mean "max_running"?)"},
           {R"({"max_running": 0})", R"(c.json: max_running: "0" is not a whole number from 1)"},
           {R"({"shutdown_timeout": 30})", "needs a unit"},
           {R"({"log_file_size": "big"})", "not a size"},
           {R"({"db": "a", "db": "b"})", "db is set twice"},
           {R"({"db": {"path": "a"}})", "db: must be a string"},
           {"{\n\"db\": }", "line 2"},
           {"", "is empty"},
           {std::string(100'000, '['), "one JSON object"},
       }) {
    write_file(folder / "c.json", content);
    EXPECT_THAT(run("tickd serve --config c.json"), fails_with(1, message));
  }
  EXPECT_THAT(run("tickd serve --config none.json"), fails_with(1, "none.json: cannot be read"));
  EXPECT_THAT(run("TICKD_LOG_FORMAT=xml tickd serve"), fails_with(1, "TICKD_LOG_FORMAT"));
}

TEST_F(Config, TheExamplesWork) {
  sql(read_file(SOURCE_FOLDER "/config/example-tasks.sql"));
  serve("--config " SOURCE_FOLDER "/config/tickd.example.json");
  EXPECT_TRUE(logs("(welcome) | this runs only once"));
  EXPECT_THAT(log(), Not(HasSubstr("ERROR")));
}

}  // namespace
}  // namespace tickd::test
