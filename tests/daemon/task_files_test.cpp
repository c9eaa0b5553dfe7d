// `import`, `apply` and `export`.

#include <set>

#include "daemon/cli_fixture.hpp"

namespace tickd::test {
namespace {

class Samples : public CliTest, public testing::WithParamInterface<std::string> {
 protected:
  /// Blanks the bad lines, since one of them stops the whole import.
  void drop_bad_lines(const std::string& flags, const Json& expected) const {
    const Result refused = run("tickd import crontab --json" + flags);
    std::set<int> bad;
    const Json answer = Json::parse(refused.out);
    for (const Json& remark : answer["remarks"]) {
      if (remark["level"] == "error")
        bad.insert(std::stoi(remark["place"].get<std::string>().substr(std::strlen("crontab:"))));
    }
    EXPECT_EQ(Json(bad), expected);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(rows("SELECT id FROM tasks"), IsEmpty());
    for (const int line : bad) ok("sed -i '" + std::to_string(line) + "s/.*//' crontab");
  }

  static void expect_row(Json row, Json wanted, bool is_cron) {
    if (is_cron && !wanted["env"].contains("PATH")) wanted["env"]["PATH"] = "/usr/bin:/bin";
    if (wanted["mailto"] == Json("")) wanted["mailto"] = nullptr;
    EXPECT_THAT(row["cron"].get<std::string>(),
                testing::AnyOf(wanted["cron"].get<std::string>(),
                               "supercronic: " + wanted["cron"].get<std::string>()));
    EXPECT_EQ(row["env"].is_null() ? Json::object() : row["env"], wanted["env"]);
    EXPECT_EQ(
        Json({row["command"], row["input"], row["run_as"], row["timezone"], row["mailto"], row["error"]}),
        Json({wanted["command"], wanted["stdin"], wanted["user"], wanted["timezone"], wanted["mailto"],
              nullptr}));
  }
};

TEST_P(Samples, ImportAsExpectedAndOnlyOnce) {
  const std::string path = TEST_DATA "/crontabs/" + GetParam();
  const Json expected = Json::parse(read_file(path + ".expected.json"));
  const bool is_cron = GetParam() != "supercronic";
  const std::string flags =
      std::string(expected["system"] ? " --system" : "") + (is_cron ? "" : " --dialect supercronic");
  write_file(folder / "crontab", read_file(path + ".crontab"));
  unsetenv("TZDIR");
  if (!expected["bad_lines"].empty()) drop_bad_lines(flags, expected["bad_lines"]);
  ok("tickd import crontab" + flags);
  const Json tasks = json("tickd list");
  ASSERT_EQ(tasks.size(), expected["tasks"].size());
  for (std::size_t i = 0; i < tasks.size(); ++i) expect_row(tasks[i], expected["tasks"][i], is_cron);
  EXPECT_EQ(json("tickd import crontab" + flags)["changed"], false);
  EXPECT_EQ(json("tickd export >all.json; tickd apply all.json")["changed"], false);
}

INSTANTIATE_TEST_SUITE_P(Crontabs, Samples,
                         testing::Values("cronie-random", "env-quoting", "macros", "mistakes",
                                         "percent-stdin", "php-apps", "supercronic", "system-tabs",
                                         "time-zones", "user-backups", "windows-crlf"));

using TaskFiles = CliTest;

TEST_F(TaskFiles, NamesStayWhenLinesMoveOrChange) {
  write_file(folder / "crontab",
             "# Nightly dump\n0 1 * * * /opt/dump db\n0 2 * * * /opt/dump db\n@daily /opt/tidy.sh\n@daily "
             "/opt/tidy.sh\n");
  ok("tickd import crontab; tickd set 1 --timeout 1h");
  const Rows before = rows("SELECT id, name, timeout FROM tasks");
  EXPECT_THAT(before, SizeIs(4));
  write_file(folder / "crontab",
             "@daily /opt/tidy.sh\n0 3 * * * /opt/dump db\n@daily /opt/tidy.sh\n# Nightly dump\n0 1 * * * "
             "/opt/dump db\n");
  EXPECT_EQ(json("tickd import crontab")["updated"], 1);
  EXPECT_EQ(rows("SELECT id, name, timeout FROM tasks"), before);
  EXPECT_THAT(rows("SELECT cron, description FROM tasks WHERE id < 3"),
              ElementsAre("0 1 * * *|Nightly dump", "0 3 * * *|"));
}

TEST_F(TaskFiles, AJobIsNotDoubledByAnotherPathToIt) {
  ok("echo '@daily /opt/dump' >a; tickd import - <a; tickd import a; ln -s . here; tickd import here/a; cp a "
     "b");
  EXPECT_THAT(run("tickd import b").err, HasSubstr("b:1: this job is already the task dump"));
  serve("--crontab b");
  EXPECT_THAT(rows("SELECT id, name, source FROM tasks"), ElementsAre("1|dump|" + (folder / "b").string()));
}

TEST_F(TaskFiles, ARowKeepsWhatWasSetOnItThroughARenameAndARewrite) {
  ok("mkdir jobs; echo '30 2 * * * /opt/dump.sh /shop' >jobs/b; tickd import jobs --run-as nobody; tickd "
     "disable dump");
  ok("mv jobs/b jobs/a; tickd import jobs; echo '45 2 * * * /opt/dump.sh /shop -v' >jobs/a; tickd import "
     "jobs --run-as nobody");
  EXPECT_THAT(rows("SELECT id, name, enabled, run_as, cron FROM tasks"),
              ElementsAre("1|dump|0|nobody|45 2 * * *"));
}

TEST_F(TaskFiles, OnePipeDoesNotPruneAnother) {
  ok(R"sh(bash -c "tickd import <(echo '@daily /opt/ann'); tickd import <(echo '@hourly /opt/bob')")sh");
  EXPECT_THAT(rows("SELECT name FROM tasks ORDER BY id"), ElementsAre("ann", "bob"));
}

TEST_F(TaskFiles, PruneClaimsTheRowsThatTheFileNames) {
  ok("tickd add a --cron @daily; tickd add b --cron @daily; tickd export >t.json; tickd apply t.json "
     "--prune; tickd export a >t.json");
  EXPECT_EQ(json("tickd apply t.json --prune")["removed"], 1);
}

TEST_F(TaskFiles, ADiffHidesSecrets) {
  write_file(
      folder / "t.json",
      R"([{"name": "t", "cron": "@daily", "url": "https://example.com/hook/sesame123", "headers": {"X-Key": "sesame"},
                                    "env": {"PGPASSWORD": "sesame", "DB": "pg://ann:sesame@db/shop", "PGHOST": "db1"}}])");
  EXPECT_THAT(ok("tickd apply t.json --dry-run; tickd apply t.json --json; tickd show t"),
              AllOf(HasSubstr("db1"), Not(HasSubstr("sesame"))));
}

TEST_F(TaskFiles, AnExportedCrontabReadsBackTheSame) {
  const std::string columns = "SELECT cron, command, input, env, mailto FROM tasks";
  ok("tickd import " TEST_DATA
     "/crontabs/percent-stdin.crontab; tickd export --format crontab >back; tickd init --db b.db; tickd "
     "import back --db b.db");
  EXPECT_EQ(SqlClient(folder / "b.db")(columns), rows(columns));
}

TEST_F(TaskFiles, AnExportRebuildsTheTable) {
  add("name, cron, argv, env, input, enabled, retries",
      R"('a', '@daily', '["x", "é"]', '{"A": null}', 'one' || char(10, 0) || 'two', 0, 3)");
  add("after_task, url, headers", R"('a', 'http://example.com', '{"K": "${V}"}')");
  ok("tickd init --db b.db; tickd export | tickd apply - --db b.db");
  EXPECT_EQ(ok("tickd export --db b.db | tr -d ' ,' | sort"), ok("tickd export | tr -d ' ,' | sort"));
}

TEST_F(TaskFiles, ApplyLeavesAnotherFilesRowsAlone) {
  write_file(folder / "a.json", R"([{"name": "t", "cron": "@daily"}])");
  write_file(folder / "b.json", R"([{"name": "t", "cron": "@hourly"}])");
  EXPECT_THAT(run("tickd apply a.json; tickd apply b.json").err, HasSubstr("--take-over"));
  EXPECT_THAT(ok("tickd apply b.json --take-over"), HasSubstr("~ t\n    cron: @daily -> @hourly\n"));
  EXPECT_EQ(json("echo [] >a.json; tickd apply a.json --prune --allow-empty")["changed"], false);
}

TEST_F(TaskFiles, MistakesInJsonNameTheirPlace) {
  for (const auto& [content, message] : std::vector<std::pair<std::string, std::string>>{
           {R"([{"name": "a", "corn": "@daily"}])",
            R"(t.json: task 1 (a): there is no column "corn"; did you mean "cron"?)"},
           {R"([{"name": "a", "interval": 60}])", "needs a unit"},
           {R"([{"name": "a", "cron": "@daily", "cron": "@hourly"}])", "cron is set twice"},
           {R"([{"name": "a", "cron": "@daily"}, {"name": "a", "cron": "@daily"}])", "same name"},
           {R"([{"cron": "@daily"}])", "has no name"},
           {R"({"name": "a"})", "an array of tasks"},
           {"[\n{,", "line 2"},
           {R"([{"input": )" + std::string(100'000, '['), "nests deeper"},
       }) {
    write_file(folder / "t.json", content);
    EXPECT_THAT(run("tickd check t.json"), fails_with(1, message));
  }
}

}  // namespace
}  // namespace tickd::test
