// Three nodes under load. The jobs themselves write down what ran.

#include <set>

#include "cluster/fixture.hpp"

namespace tickd::test {
namespace {

constexpr const char* kShortLease = "--lease 4s";
constexpr const char* kWitness = R"(echo "$TICKD_TASK $TICKD_SCHEDULED_AT $TICKD_ATTEMPT" >>witness)";

class NodeFaults : public ClusterTest {
 protected:
  /// Quick jobs, one-shots that fall due all through the test, and long jobs that notice a twin. Those ignore
  /// TERM.
  void add_load() const {
    const std::string long_job = fmt::format(
        "trap \"\" TERM; {}; flock -n $TICKD_TASK.lock sh -c ''{}'' || test ! -e hold || echo $TICKD_TASK "
        ">>twins",
        kWitness, "while [ -e hold ]; do sleep 0.2; done");
    query(fmt::format(R"(
        INSERT INTO tasks (name, interval, command, overlap, missed)
        SELECT 'quick' || i, '250ms', '{0}', (ARRAY['skip', 'queue', 'allow'])[i % 3 + 1], (ARRAY['once', 'all'])[i % 2 + 1]
        FROM generate_series(1, 12) AS i;
        INSERT INTO tasks (name, run_at, command, retries, retry_delay)
        SELECT 'once' || i, now() + i * interval '100ms', '{0}', 9, '1ms' FROM generate_series(1, 60) AS i;
        INSERT INTO tasks (name, run_at, command, retries, retry_delay)
        SELECT 'long' || i, now(), '{1}', 9, '1ms' FROM generate_series(1, 12) AS i)",
                      kWitness, long_job));
    ASSERT_TRUE(
        comes_true("count(DISTINCT node) = 3 AND count(*) = 12 FROM runs WHERE task LIKE 'long%' AND status "
                   "= 'running'"));
    ASSERT_TRUE(eventually([&] { return occurrences(file("witness"), "long") >= 12; }));
  }

  void start_nodes(const std::string& flags) {
    start_server();
    for (const char* name : {"a", "b", "c"}) start_node(name, flags);
    add_load();
  }

  [[nodiscard]] bool others_take_over_from(const std::string& name) const {
    return comes_true("count(*) = 12 FROM runs WHERE task LIKE 'long%' AND status = 'running' AND node <> '" +
                      name + "'") &&
           comes_true(
               "count(*) > 0 FROM runs WHERE task LIKE 'long%' AND status = 'interrupted' AND node = '" +
               name + "'");
  }

  [[nodiscard]] bool works_again(const std::string& name) const {
    return comes_true(
        fmt::format("count(*) > 3 FROM runs WHERE status = 'succeeded' AND node = '{}' AND started_at > '{}'",
                    name, query("SELECT now()").front()));
  }

  void check_the_books() {
    ASSERT_TRUE(comes_true("count(DISTINCT task) = 12 FROM runs WHERE task LIKE 'quick%' AND started_at > '" +
                           query("SELECT now()").front() + "'"));
    query("UPDATE tasks SET enabled = 0 WHERE interval IS NOT NULL");
    release();
    ASSERT_TRUE(
        comes_true("count(*) FILTER (WHERE status = 'succeeded' AND task LIKE 'once%') = 60 AND "
                   "bool_and(finished_at IS NOT NULL) FROM runs"));
    for (auto& [name, node] : nodes) {
      if (node.is_running()) stop(name);
    }

    const Rows seen = lines_of(file("witness"));
    const std::set<std::string> distinct(seen.begin(), seen.end());
    EXPECT_EQ(distinct.size(), seen.size()) << "a slot ran twice";
    EXPECT_EQ(file("twins"), "");
    EXPECT_TRUE(std::ranges::includes(slots_where("started_at IS NOT NULL"), distinct))
        << "a job ran with no record";
    EXPECT_TRUE(std::ranges::includes(distinct, slots_where("status = 'succeeded'")))
        << "a success did not take place";
    EXPECT_THAT(query(R"(
        SELECT task FROM runs WHERE task LIKE 'quick%' GROUP BY task
        HAVING sum(slots) * interval '250ms' <> max(scheduled_at + slots * interval '250ms') - min(scheduled_at))"),
                IsEmpty())
        << "slots are not accounted for";
  }

 private:
  [[nodiscard]] std::set<std::string> slots_where(const std::string& condition) const {
    const Rows found = query(
        R"(SELECT concat_ws(' ', task, to_char(scheduled_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), attempt) FROM runs WHERE )" +
        condition);
    return {found.begin(), found.end()};
  }
};

TEST_F(NodeFaults, OthersTakeOverFromANodeThatIsKilled) {
  start_nodes(kShortLease);
  nodes.erase("a");
  EXPECT_TRUE(others_take_over_from("a"));
  check_the_books();
}

TEST_F(NodeFaults, AWardenThatDiesIsReplaced) {
  start_nodes(kShortLease);
  // It is the daemon's first child.
  kill(std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", nodes.at("a").pid()))), SIGKILL);
  ASSERT_TRUE(node_logs("a", "tickd ready", 2));
  nodes.erase("a");
  EXPECT_TRUE(others_take_over_from("a"));
  check_the_books();
}

TEST_F(NodeFaults, ANodeThatCanRenewButNotWorkGivesUpItsTasks) {
  start_server();
  for (const char* name : {"b", "c"}) start_node(name, kShortLease);
  query("CREATE ROLE scarce LOGIN PASSWORD 'p' IN ROLE tickd");
  start_node("a", fmt::format("{} --db '{}&user=scarce&password=p'", kShortLease, server->url()));
  add_load();
  query("ALTER ROLE scarce CONNECTION LIMIT 1");
  query(
      "SELECT pg_terminate_backend(pid) FROM (SELECT pid FROM pg_stat_activity WHERE usename = 'scarce' "
      "ORDER BY backend_start DESC LIMIT 1) AS engine");
  EXPECT_TRUE(node_logs("b", "a (draining)"));
  query("ALTER ROLE scarce CONNECTION LIMIT -1");
  EXPECT_TRUE(works_again("a"));
  check_the_books();
}

TEST_F(NodeFaults, ANodeThatIsKilledAndStartedAtOnceWaitsOutItsOwnLease) {
  start_nodes(kShortLease);
  start_node("a", kShortLease);
  EXPECT_TRUE(works_again("a"));
  check_the_books();
}

TEST_F(NodeFaults, AFrozenNodeHasNoJobsLeftByTheTakeOverAndRejoins) {
  start_nodes(kShortLease);
  nodes.at("a").signal(SIGSTOP);
  EXPECT_TRUE(others_take_over_from("a"));
  nodes.at("a").signal(SIGCONT);
  EXPECT_TRUE(works_again("a"));
  check_the_books();
}

TEST_F(NodeFaults, ANodeThatIsCutOffEndsItsJobsAndRejoins) {
  const bool is_root = geteuid() == 0;
  const std::string unshare = is_root ? "unshare -n" : "unshare -rn";
  if (run(unshare + " ip link add near type veth peer far").status != 0)
    GTEST_SKIP() << "network namespaces are not allowed here";
  const auto within = [&](const Process& holder) {
    EXPECT_TRUE(
        eventually([&] { return read_file(fmt::format("/proc/{}/comm", holder.pid())) == "sleep\n"; }));
    return fmt::format("nsenter -t {} -n {} ", holder.pid(), is_root ? "" : "-U --preserve-credentials");
  };
  const Process near_holder("exec " + unshare + " sleep 600");
  const std::string near = within(near_holder);
  const Process far_holder("exec " + near + "unshare -n sleep 600");
  const std::string far = within(far_holder);
  ok(
      fmt::format("{0} ip link add near type veth peer far netns {2} && {0} ip address add 192.0.2.1/24 dev "
                  "near && {0} ip link set near up && "
                  "{1} ip address add 192.0.2.2/24 dev far && {1} ip link set far up",
                  near, far, far_holder.pid()));

  start_server(near);
  start_node("a", fmt::format("{} --db {}", kShortLease, server->url("192.0.2.1")), far);
  for (const char* name : {"b", "c"}) start_node(name, kShortLease);
  add_load();
  ok(near + "ip link set near down");
  EXPECT_TRUE(others_take_over_from("a"));
  EXPECT_TRUE(node_logs("a", "lease has run out"));
  ok(near + "ip link set near up");
  EXPECT_TRUE(works_again("a"));
  check_the_books();
}

TEST_F(NodeFaults, ADatabaseRestartInterruptsNothing) {
  start_nodes("--lease 60s");
  for (int round = 0; round < 3; ++round) {
    server->crash();
    server->start();
    for (const char* name : {"a", "b", "c"}) EXPECT_TRUE(works_again(name));
  }
  check_the_books();
  EXPECT_THAT(query("SELECT task, detail FROM runs WHERE status = 'interrupted' OR attempt > 1"), IsEmpty());
}

TEST_F(NodeFaults, AnOutageLongerThanTheLeaseDoublesNothing) {
  start_nodes(kShortLease);
  server->crash();
  for (const char* name : {"a", "b", "c"}) EXPECT_TRUE(node_logs(name, "lease has run out"));
  server->start();
  EXPECT_TRUE(
      comes_true("count(*) = 12 FROM runs WHERE task LIKE 'long%' AND status = 'running' AND attempt > 1"));
  check_the_books();
}

TEST_F(NodeFaults, ARollingReloadAndRestartInterruptNothing) {
  start_nodes("--lease 60s");
  for (const char* name : {"a", "b", "c"}) {
    nodes.at(name).signal(SIGHUP);
    EXPECT_TRUE(node_logs(name, "tickd ready", 2));
  }
  nodes.at("a").signal(SIGTERM);
  EXPECT_TRUE(node_logs("b", "a (draining)"));
  EXPECT_TRUE(comes_true("count(DISTINCT task) = 12 FROM runs WHERE task LIKE 'quick%' AND started_at > '" +
                         query("SELECT now()").front() + "'"));
  release();
  EXPECT_EQ(nodes.at("a").wait(), 0);
  for (const char* name : {"a", "b", "c"}) {
    stop(name);
    start_node(name, "--lease 60s");
    EXPECT_TRUE(works_again(name));
  }
  check_the_books();
  EXPECT_THAT(query("SELECT task, detail FROM runs WHERE status = 'interrupted' OR attempt > 1"), IsEmpty());
}

}  // namespace
}  // namespace tickd::test
