// Several engines on one PostgreSQL database, with a hand-stepped clock.

#include <fmt/ranges.h>

#include "cluster/postgres.hpp"
#include "cluster/stepped_node.hpp"
#include "tickd/storage/cluster.hpp"

namespace tickd::test {
namespace {

class Sharing : public testing::Test {
 protected:
  Sharing() { join("a"); }

  void join(const std::string& name, const std::string& labels = "") {
    nodes[name].start(
        NodeStore::join(server.url(), {.identity = {.name = name}, .labels = labels, .lease = kLongLease}),
        clock, {.host = {.is_cluster = true}, .node = name});
    step();
  }

  /// As once its lease has run out.
  void lose(const std::string& name) {
    nodes.at(name).crash();
    edit("SET LOCAL search_path = tickd_state; DELETE FROM node WHERE name = '" + name + "'; SELECT fence()");
  }

  /// Often enough for news to go there and back.
  void step() {
    for (int round = 0; round < 3; ++round) {
      for (const auto& [name, node] : nodes) node.step();
    }
  }

  void pass(Nanos time) {
    clock.advance(time);
    step();
  }

  void edit(const std::string& text) {
    sql(text);
    step();
  }

  void add(const std::string& columns, const std::string& values) {
    edit("INSERT INTO tasks (" + columns + ") VALUES (" + values + ")");
  }

  void end_jobs(const std::string& name, int exit_code = 0) {
    nodes.at(name).end_jobs(exit_code);
    step();
  }

  [[nodiscard]] Rows runs() const { return sql("SELECT task, status, node FROM runs ORDER BY id"); }

  PostgresServer server;
  PostgresClient sql{server.url()};
  ManualClock clock;
  std::map<std::string, SteppedNode> nodes;
};

TEST_F(Sharing, TheLoadSpreadsAndMovesWithNoSlotLostOrDoubled) {
  edit("INSERT INTO tasks (interval) SELECT '10s' FROM generate_series(1, 300)");
  pass(10s);
  join("b");
  join("c");
  pass(10s);
  EXPECT_THAT(
      sql("SELECT count(*) > 70 FROM runs WHERE extract(second FROM scheduled_at) = 20 GROUP BY node"),
      ElementsAre("t", "t", "t"));
  lose("a");
  pass(10s);
  EXPECT_THAT(
      sql("SELECT count(*), count(DISTINCT (task_id, scheduled_at)) FROM runs WHERE status = 'succeeded'"),
      ElementsAre("900|900"));
  EXPECT_EQ(nodes.at("b").engine->registry().size() + nodes.at("c").engine->registry().size(), 300U);
}

TEST_F(Sharing, APinnedTaskWaitsForItsNodeOrLabel) {
  add("name, run_at, node", "'by-name', '2020-01-01', 'b'), ('by-label', '2020-01-01', ' GPU'");
  EXPECT_THAT(sql("SELECT detail FROM runs ORDER BY task"),
              ElementsAre("no node is called or labelled GPU", "no node is called or labelled b"));
  join("b");
  join("c", "big, gpu");
  EXPECT_THAT(runs(), ElementsAre("by-name|succeeded|b", "by-label|succeeded|c"));
  add("cron", "'@reboot'");
  EXPECT_THAT(fmt::format("{}{}{}", nodes.at("a").observer.errors, nodes.at("b").observer.errors,
                          nodes.at("c").observer.errors),
              HasSubstr("@reboot needs"));
}

TEST_F(Sharing, OverlapHoldsWhenATaskChangesHandsUnderItsJob) {
  join("b");
  add("name, interval, command, overlap, node", "'t', '10s', 'x', 'queue', 'a'");
  pass(10s);
  edit("UPDATE tasks SET node = 'b'");
  pass(10s);
  EXPECT_THAT(runs(), ElementsAre("t|running|a", "t|waiting|"));
  end_jobs("a");
  EXPECT_THAT(runs(), ElementsAre("t|succeeded|a", "t|running|b"));

  edit("UPDATE tasks SET node = 'a', overlap = 'replace'");
  pass(10s);
  EXPECT_TRUE(nodes.at("b").runner.alive.begin()->second.asked_to_stop);
  end_jobs("b", 143);
  EXPECT_THAT(runs(), ElementsAre("t|succeeded|a", "t|killed|b", "t|running|a"));
}

TEST_F(Sharing, ATaskThatChangesHandsDuringACommitIsNotLeftBehind) {
  join("b");
  add("name, fixed_delay, command, node", "'t', '10s', 'x', 'a'");
  pass(10s);
  HookedStore& store = *nodes.at("a").store;
  store.before_commit = [&] {
    if (!sql("UPDATE tasks SET node = 'b' WHERE node = 'a' RETURNING id").empty()) nodes.at("b").step();
  };
  end_jobs("a");
  pass(10s);
  EXPECT_THAT(runs(), ElementsAre("t|succeeded|a", "t|running|b"));
}

TEST_F(Sharing, AJobThatEndsUnseenDuringALapseIsNoSuccess) {
  add("name, run_at, command", "'t', '2020-01-01', 'x'");
  nodes.at("a").store->tenure_override = 2;
  end_jobs("a", 0);
  EXPECT_THAT(runs(), ElementsAre("t|interrupted|a"));
}

TEST_F(Sharing, RequestsChainsRetriesAndMutexesCrossNodes) {
  join("b");
  add("name, cron, after_task, command, retries, mutex, node",
      "'lead', '@manual', NULL, 'x', 1, NULL, 'a'), ('p', NULL, 'lead', 'x', 0, 'm', 'a'), ('q', NULL, "
      "'lead', 'x', 0, 'm', 'b'");
  edit("INSERT INTO tickd_requests (action, task, requested_at) VALUES ('run', 'lead', '2027-03-01T00:00Z')");
  edit("UPDATE tasks SET node = 'b' WHERE name = 'lead'");
  end_jobs("a", 1);
  pass(10s);
  end_jobs("b");
  EXPECT_THAT(runs(), ElementsAre("lead|failed|a", "lead|succeeded|b", "q|running|b", "p|waiting|"));

  edit("UPDATE tasks SET node = 'a' WHERE name = 'q'");
  edit("INSERT INTO tickd_requests (action, task, requested_at) VALUES ('kill', 'q', '2027-03-01T00:00Z')");
  EXPECT_TRUE(nodes.at("b").runner.alive.begin()->second.asked_to_stop);
  end_jobs("b", 143);
  pass(1s);
  EXPECT_THAT(runs(), ElementsAre("lead|failed|a", "lead|succeeded|b", "q|killed|b", "p|running|a"));
}

TEST_F(Sharing, AFollowerOnAnotherNodeHearsOfItsLeader) {
  join("b");
  add("name, after_task, node", "'step', 'lead', 'b'");
  add("name, cron, node", "'lead', '@daily', 'a'");
  EXPECT_EQ(nodes.at("b").observer.changes.back(), std::pair(TaskId{1}, Change::enabled));
}

TEST_F(Sharing, ALostNodesRunsAreInterruptedAndRetried) {
  add("name, run_at, command, retries, mutex", "'t', '2020-01-01', 'x', 1, 'm'");
  join("b");
  lose("a");
  pass(10s);
  EXPECT_THAT(runs(), ElementsAre("t|interrupted|a", "t|running|b"));
}

TEST_F(Sharing, ANodeWhoseLeaseLapsesEndsItsJobsAndStartsNone) {
  SteppedNode& node = nodes.at("a");
  add("name, run_at, command", "'first', '2020-01-01', 'x'");
  node.store->after_commit = [&] { node.store->tenure_override = 0; };
  add("name, run_at, command", "'second', '2020-01-01', 'x'");
  EXPECT_THAT(node.runner.started, SizeIs(1));
  EXPECT_TRUE(node.runner.alive.begin()->second.asked_to_stop);

  node.store->after_commit = nullptr;
  node.store->tenure_override = 2;
  end_jobs("a", 143);
  pass(1s);
  EXPECT_THAT(runs(), ElementsAre("first|interrupted|a", "second|running|a"));
  EXPECT_THAT(node.runner.started, SizeIs(2));
}

TEST_F(Sharing, ACommitFromBeforeAChangeOfRosterLoses) {
  add("name, interval", "'t', '10s'");
  HookedStore& store = *nodes.at("a").store;
  store.before_commit = [&] {
    if (store.lost == 0) sql("SET LOCAL search_path = tickd_state; SELECT fence()");
  };
  pass(10s);
  EXPECT_EQ(store.lost, 1U);
  EXPECT_THAT(runs(), ElementsAre("t|succeeded|a"));
}

TEST_F(Sharing, ATransactionThatCommitsLateIsNotMissed) {
  const PostgresClient slow(server.url());
  slow("BEGIN; INSERT INTO tasks (name, run_at) VALUES ('early', '2020-01-01')");
  add("name, run_at", "'late', '2020-01-01'");
  const std::size_t rows_read = nodes.at("a").store->rows_read;
  slow("COMMIT");
  step();
  EXPECT_THAT(runs(), ElementsAre("late|succeeded|a", "early|succeeded|a"));
  EXPECT_EQ(nodes.at("a").store->rows_read, rows_read + 1);
}

TEST_F(Sharing, CopyAndTruncateAreSeen) {
  sql("SET session_replication_role = replica");
  sql.copy_in("COPY tasks (name, interval) FROM STDIN", "p\t10s\nq\t10s\n");
  step();
  pass(10s);
  EXPECT_THAT(runs(), SizeIs(2));

  edit("BEGIN; TRUNCATE tasks; INSERT INTO tasks (name, interval) VALUES ('p', '10s')");
  pass(10s);
  EXPECT_THAT(nodes.at("a").observer.errors, ElementsAre(HasSubstr("has locked the tasks table")));
  sql("COMMIT");
  pass(1s);
  EXPECT_THAT(runs(), ElementsAre("p|succeeded|a", "q|succeeded|a", "p|succeeded|a"));
  EXPECT_EQ(nodes.at("a").engine->registry().size(), 1U);
}

TEST_F(Sharing, EditsMadeWithTheTriggersOffAreSeen) {
  edit("ALTER TABLE tasks DISABLE TRIGGER USER; INSERT INTO tasks (name, run_at) VALUES ('t', '2020-01-01')");
  EXPECT_THAT(runs(), ElementsAre("t|succeeded|a"));
  EXPECT_THAT(error_of([&] { sql("INSERT INTO tasks (name) VALUES ('u')"); }), HasSubstr("no schedule"));
}

TEST_F(Sharing, AnEditorNeedsRightsToTheTableAloneAndMayUseItsOwnTypes) {
  edit(
      R"(CREATE ROLE editor; GRANT ALL ON tasks TO editor; GRANT SELECT ON runs TO editor; SET ROLE editor; SET timezone = 'Asia/Kolkata';
          INSERT INTO tasks (name, run_at, enabled, timeout, retries, env)
          VALUES ('t', timestamptz '2020-01-01 10:00:00.5+00', true, interval '5 minutes', 2, jsonb_build_object('A', 'b'));
          INSERT INTO tasks (name, interval) VALUES ('day', interval '1 day 2 hours'))");
  EXPECT_THAT(nodes.at("a").observer.errors, IsEmpty());
  EXPECT_THAT(sql("SELECT scheduled_at FROM runs"), ElementsAre("2020-01-01 15:30:00.5+05:30"));
}

}  // namespace
}  // namespace tickd::test
