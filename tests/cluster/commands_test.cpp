// The program on PostgreSQL, as people use it.

#include "cluster/fixture.hpp"
#include "tickd/storage/database.hpp"

namespace tickd::test {
namespace {

class ClusterCommands : public ClusterTest {
 protected:
  ClusterCommands() { start_server(); }
};

TEST_F(ClusterCommands, NodesThatStartAtOnceMigrateOnceAndFindNames) {
  for (const char* name : {"p", "q", "r"}) launch_node(name, "--labels gpu,eu");
  for (const char* name : {"p", "q", "r"}) ASSERT_TRUE(node_logs(name, "tickd ready"));
  const Json status = json(on_cluster("tickd status"));
  ASSERT_THAT(status["nodes"], SizeIs(3));
  EXPECT_EQ(status["nodes"][0]["labels"], Json({"gpu", "eu"}));
  const std::string name = status["nodes"][0]["name"];
  EXPECT_THAT(ok(on_cluster("tickd status")), HasSubstr(name + "-3 "));
  EXPECT_THAT(run(on_cluster("tickd serve --node " + name)), fails_with(1, "another tickd called"));
  EXPECT_THAT(run(on_cluster("tickd serve --node s --timezone Europe/Berlin")),
              fails_with(1, "the same timezone"));
}

TEST_F(ClusterCommands, WorkAsOnSqlite) {
  EXPECT_THAT(run(on_cluster("tickd list")), fails_with(1, "is not a tickd database; tickd init"));
  write_file(folder / "crontab", "0 3 * * * backup\n");
  ok(
      on_cluster("tickd init && tickd add job --cron @manual --node b -- 'echo hello; exit 3' && tickd "
                 "import crontab && tickd check"));
  EXPECT_EQ(run(on_cluster("tickd status")).status, 1);
  for (const char* name : {"a", "b"}) start_node(name, "--poll-interval 1h");

  const Result result = run(on_cluster("tickd run job --wait"));
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out, "hello\n");
  EXPECT_EQ(json(on_cluster("tickd history job"))[0]["node"], "b");
  EXPECT_THAT(ok(on_cluster("tickd history --failed; tickd logs job; tickd show job; tickd why job")),
              HasSubstr("NODE"));
  ok(on_cluster("tickd pause job --for 1h"));
  EXPECT_EQ(json(on_cluster("tickd show job"))["state"], "paused");
  ok(
      on_cluster("tickd resume job && tickd export >all.json && tickd remove job && tickd apply all.json && "
                 "tickd reload"));
  EXPECT_THAT(json(on_cluster("tickd list")), SizeIs(2));
  EXPECT_THAT(run(on_cluster("tickd show jobb")), fails_with(1, "did you mean \"job\""));
  EXPECT_THAT(run(on_cluster("tickd backup copy.db")), fails_with(1, "pg_dump"));
}

TEST(DatabaseName, IsAUrlThatLacksTheSecrets) {
  EXPECT_EQ(database_name("postgres://u:p%40w@db:6432/jobs?sslmode=require"), "postgresql://u@db:6432/jobs");
  EXPECT_EQ(database_name("postgresql:///jobs?host=/run/db&password=p@w"), "postgresql:///jobs?host=/run/db");
  EXPECT_EQ(database_name("postgresql://u@a:1,b:2/jobs"), "postgresql://u@/jobs?host=a,b&port=1,2");
}

TEST_F(ClusterCommands, ThePasswordStaysOutOfLogsStatusAndJobs) {
  const std::string password = PostgresServer::kPassword;
  start_node("a", "--db '" + server->url() + "'", "env PGPASSWORD=" + password);
  ok(on_cluster(
      R"(tickd reload && tickd add spy --cron @manual -- 'env; tr "\0" " " </proc/$PPID/cmdline')"));
  std::string shown = ok(on_cluster("tickd run spy --wait; tickd status; tickd status --json"));
  EXPECT_THAT(shown, HasSubstr("--node a"));
  for (const char* url : {"://u:{0}@%2Fnowhere/db", "://u:x/{0}@%2Fnowhere/db", "://u:x@{0}@%2Fnowhere/db",
                          "://u:{0}%zz@%2Fnowhere/db", ":///db?host=/nowhere&password={0}",
                          ":///db?host=/nowhere&password={0}&nonsense"}) {
    const Result result = run("tickd list --db 'postgresql" + fmt::format(fmt::runtime(url), password) + "'");
    EXPECT_EQ(result.status, 1);
    shown += result.err;
  }
  shown += run("tickd list --db 'host=/nowhere password=" + password + "'").err;
  EXPECT_THAT(shown + file("a.log"), Not(HasSubstr(password)));
}

TEST_F(ClusterCommands, AMoveWaitsForTheJobsOfADaemonThatDiedAndNamesRowsThatNeedAPin) {
  serve();
  add("name, cron", "'at-boot', '@reboot'");
  add_now(kBlock);
  ASSERT_TRUE(has_runs("status = 'running'"));
  kill_daemon();
  const std::string move = "tickd move '" + server->url() + "'";
  EXPECT_THAT(run(move), fails_with(1, "jobs may be alive"));
  release();
  serve();
  ASSERT_TRUE(has_runs("finished_at IS NOT NULL"));
  stop_daemon();
  EXPECT_THAT(run(move).err, HasSubstr("at-boot: node: in a cluster, @reboot needs"));
}

TEST_F(ClusterCommands, AMoveKeepsProgressAndHistoryAndRetiresTheFile) {
  serve();
  add_now(R"(echo ran >>witness; printf 'caf\303\251 \377')", "name", "'once'");
  add("name, interval", "'held', '1h'), ('gone', '1h'");
  ok("tickd pause held --reason repairs && tickd remove gone");
  ASSERT_TRUE(has_runs("status = 'succeeded'"));
  const std::string move = "tickd move '" + server->url() + "'";
  EXPECT_THAT(run(move), fails_with(1, "stop it first"));
  stop_daemon();
  const std::string look =
      "tickd list --json; tickd history --json; tickd logs once; tickd status --json | grep -c repairs";
  const std::string before = ok(look);

  EXPECT_THAT(ok(move), HasSubstr("Moved 2 tasks and 1 run"));
  EXPECT_EQ(ok(on_cluster(look)), before);
  EXPECT_THAT(run("tickd serve"), fails_with(1, "has been moved to postgresql://"));
  EXPECT_THAT(run(move), fails_with(1, "has tasks or history already"));
  start_node("a");
  ok(on_cluster("tickd disable once && tickd add new --cron @manual && tickd run new --wait"));
  EXPECT_THAT(query("SELECT id, task_id > 3, task FROM runs ORDER BY id"),
              ElementsAre("1|f|once", "2|t|new"));
  EXPECT_EQ(file("witness"), "ran\n");
}

}  // namespace
}  // namespace tickd::test
