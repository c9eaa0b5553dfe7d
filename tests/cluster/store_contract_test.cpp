// What every Store must do. Each test runs on SQLite and on PostgreSQL.

#include <numeric>

#include "cluster/postgres.hpp"
#include "cluster/stepped_node.hpp"
#include "tickd/storage/cluster.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd::test {
namespace {

class StoreContract : public testing::TestWithParam<std::string> {
 protected:
  StoreContract() {
    if (GetParam() == "PostgreSQL") location = server.emplace().url();
    node.start(open(), clock, options);
  }

  std::unique_ptr<Database> open() {
    if (!server) return SqliteStore::open(DatabaseFiles(location), {.now = clock.now()});
    return NodeStore::join(location, {.identity = {.name = options.node, .token = 1}, .lease = kLongLease});
  }

  void restart_after(Nanos downtime) {
    node.crash();
    clock.advance(downtime);
    node.start(open(), clock, options);
  }

  Rows sql(const std::string& text) const {
    return server ? PostgresClient(location)(text) : SqlClient(location)(text);
  }

  Rows state(const std::string& text) const {
    return server ? sql(text) : SqlClient(DatabaseFiles(location).state)(text);
  }

  void edit(const std::string& text) {
    sql(text);
    node.step();
  }

  void add(const std::string& columns, const std::string& values) {
    edit("INSERT INTO tasks (" + columns + ") VALUES (" + values + ")");
  }

  void pass(Nanos time, Nanos tick = 1s) {
    for (; time > 0ns; time -= tick) {
      clock.advance(tick);
      node.step();
    }
  }

  Rows runs() const { return state("SELECT task, status, attempt, slots FROM runs ORDER BY id"); }

  /// A decision that starts a job, as of a fresh snapshot.
  Decision start_of(TaskId id, const std::string& mutex = "") {
    node.store->refresh(clock.now());
    Decision decision{.progress = node.store->progress_by_id(id).value(), .progress_changed = true};
    decision.progress.open.push_back({.started_at = clock.now(),
                                      .status = Status::running,
                                      .holding = Holding{.owner = "a", .mutex = mutex}});
    return decision;
  }

  template <class... Decisions>
  std::vector<bool> commit(Decisions&... decisions) {
    return node.store->commit(std::array{&decisions...});
  }

  TempFolder folder;
  std::optional<PostgresServer> server;
  std::string location = folder / "tasks.db";
  ManualClock clock;
  EngineOptions options{.node = "a"};
  SteppedNode node;
};

INSTANTIATE_TEST_SUITE_P(, StoreContract, testing::Values("SQLite", "PostgreSQL"),
                         [](const auto& store) { return store.param; });

TEST_P(StoreContract, ProgressAndHistoryOutliveARestart) {
  add("name, interval, run_at", "'beat', '10s', NULL), ('once', NULL, '2020-01-01'");
  pass(20s);
  restart_after(35s);
  EXPECT_THAT(runs(), ElementsAre("once|succeeded|1|1", "beat|succeeded|1|1", "beat|succeeded|1|1",
                                  "beat|missed|1|2", "beat|succeeded|1|1"));

  const auto reader = Database::inspect(location);
  const TaskKey key = reader->progress_by_name("beat").value().key;
  const std::vector<RunRecord> page = reader->records().runs({.task = key, .limit = 3});
  ASSERT_THAT(page, SizeIs(3));
  EXPECT_EQ(page.front().run.scheduled_at, at("2027-03-01T00:00:50Z"));
  const std::vector<RunRecord> rest =
      reader->records().runs({.task = key, .limit = 3, .after = page.back().run.id});
  ASSERT_THAT(rest, SizeIs(1));
  EXPECT_EQ(rest.front().run.scheduled_at, at("2027-03-01T00:00:10Z"));
}

TEST_P(StoreContract, EditsAreSeenAndANameKeepsItsTask) {
  add("name, run_at", "'once', '2020-01-01'");
  edit("BEGIN; INSERT INTO tasks (run_at) VALUES ('2020-01-01'); ROLLBACK");
  edit("DELETE FROM tasks; INSERT INTO tasks (id, name, run_at) VALUES (50, 'once', '2020-01-01')");
  edit("UPDATE tasks SET name = 'renamed'");
  EXPECT_THAT(runs(), ElementsAre("renamed|succeeded|1|1"));
  edit("UPDATE tasks SET run_at = '2020-01-02'");
  EXPECT_THAT(runs(), SizeIs(2));
  edit("DELETE FROM tasks");
  EXPECT_EQ(node.observer.changes.back(), std::pair(TaskId{50}, Change::removed));
  add("name, cron", "'', '@daily'), ('', '@daily'");
  EXPECT_THAT(sql("SELECT id FROM tasks WHERE name IS NULL ORDER BY id"), ElementsAre("51", "52"));
}

TEST_P(StoreContract, OnlyTheDecisionsWithAConflictLose) {
  add("name, cron", "'p', '@daily'), ('q', '@daily'), ('r', '@daily'), ('s', '@daily'");
  Decision first = start_of(1, "m");
  Decision stale = start_of(1);
  Decision same_mutex = start_of(2, "m");
  Decision same_name = start_of(3);
  same_name.progress.footing.name = "p";
  same_name.footing_changed = true;
  Decision same_id{.progress = {.footing = {.task_id = 2}}, .footing_changed = true};
  Decision sound = start_of(4);
  EXPECT_THAT(commit(first), ElementsAre(true));
  EXPECT_THAT(commit(stale, same_mutex, sound, same_name, same_id),
              ElementsAre(false, false, true, false, false));
  EXPECT_THAT(runs(), ElementsAre("p|running|1|1", "s|running|1|1"));
  EXPECT_EQ(node.store->mutex_owner("m"), "a");
  EXPECT_EQ(node.store->progress_by_id(4).value().version, sound.progress.version);
}

TEST_P(StoreContract, ASummonsIsAnsweredOnce) {
  add("name, cron", "'p', '@daily'), ('q', '@daily'), ('r', '@daily'");
  sql("INSERT INTO tickd_requests (action, task, requested_at) VALUES ('run', 'p', '2027-03-01T00:00:00Z'), "
      "('run', 'p', '2027-02-01T00:00:00Z')");
  Decision sender = start_of(1);
  sender.summonses.push_back({.task = "q"});
  commit(sender);
  const std::vector<Summons> pending = node.store->pending_summonses(clock.now(), 10);
  ASSERT_THAT(pending, SizeIs(2));
  for (const Summons& summons : pending) {
    Decision first = start_of(2);
    Decision second = start_of(3);
    first.answered = second.answered = {summons};
    EXPECT_THAT(commit(first, second), ElementsAre(true, false));
  }
  EXPECT_THAT(node.store->pending_summonses(clock.now(), 10), IsEmpty());
}

TEST_P(StoreContract, TextAndOutputComeBackAsTheyWere) {
  add("cron", "'@daily'");
  std::string bytes(256, '\0');
  std::iota(bytes.begin(), bytes.end(), '\0');
  const std::string text = R"(a "b" \c\\ (d), {e} 'é' NULL)";
  Decision decision = start_of(1, text);
  decision.progress.open.front().output = {.bytes = bytes, .cut_at = 3, .cut_bytes = 9};
  decision.progress.open.front().detail = text;
  decision.finished.push_back({.finished_at = clock.now(), .status = Status::failed, .detail = bytes});
  ASSERT_THAT(commit(decision), ElementsAre(true));
  const auto stored = node.store->run(decision.progress.open.front().id).value();
  EXPECT_EQ(stored.detail, text);
  EXPECT_EQ(stored.output.text(), decision.progress.open.front().output.text());
  EXPECT_EQ(node.store->mutex_owner(text), "a");
  EXPECT_THAT(state("SELECT run_id FROM run_output WHERE output IS NOT NULL"), SizeIs(1));
}

TEST_P(StoreContract, RetriesChainsAndAlertsOutliveARestart) {
  add("name, run_at, after_task, cron, command, retries, on_failure",
      "'lead', '2020-01-01', NULL, NULL, 'x', 1, 'alert'), ('step', NULL, ' lead', NULL, NULL, NULL, NULL), "
      "('alert', NULL, NULL, '@manual', NULL, NULL, NULL");
  node.end_jobs(1);
  restart_after(10s);
  node.end_jobs(1);
  EXPECT_THAT(runs(),
              ElementsAre("lead|failed|1|1", "lead|failed|2|1", "step|skipped|1|1", "alert|succeeded|1|1"));
}

TEST_P(StoreContract, APauseFollowsARenameAndDeletingItOnlyEndsIt) {
  add("name, interval", "'p', '10s'");
  edit("INSERT INTO tickd_pauses (task, paused_at) VALUES ('p', '2027-03-01T00:00:00Z')");
  edit("UPDATE tasks SET name = 'q'");
  pass(30s, 10s);
  EXPECT_THAT(runs(), IsEmpty());
  edit("DELETE FROM tickd_pauses");
  pass(10s);
  EXPECT_THAT(runs(), Contains("q|succeeded|1|1"));
  EXPECT_THAT(sql("SELECT task FROM tickd_pauses WHERE resumed_at IS NOT NULL"), ElementsAre("q"));
}

TEST_P(StoreContract, ACommitWhoseAnswerIsLostNeitherLosesNorDoublesARun) {
  node.store->after_commit = [&] {
    node.store->after_commit = nullptr;
    throw StoreError("the connection broke");
  };
  add("name, run_at, command", "'once', '2020-01-01', 'x'");
  EXPECT_THAT(node.runner.started, IsEmpty());
  pass(2s);
  node.end_jobs();
  EXPECT_THAT(node.runner.started, SizeIs(1));
  EXPECT_THAT(runs(), ElementsAre("once|succeeded|1|1"));
}

TEST_P(StoreContract, TheSweepKeepsTheLatestRunsAndFailures) {
  options.retention = {.runs = 3, .failures = 2};
  restart_after(0s);
  add("interval, command", "'10s', 'x'");
  for (int run = 1; run <= 10; ++run) {
    pass(10s, 10s);
    node.end_jobs(run <= 4 ? 1 : 0);
  }
  pass(5s);
  EXPECT_THAT(state("SELECT id FROM runs ORDER BY id"), ElementsAre("3", "4", "8", "9", "10"));
  EXPECT_THAT(state("SELECT run_id FROM run_output ORDER BY 1"), ElementsAre("3", "4", "8", "9", "10"));
}

TEST_P(StoreContract, ManyRowsAndLargeInputsAreReadWhole) {
  const std::string input(100'000, 'x');
  sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO tasks "
      "(cron) SELECT '@yearly' FROM n");
  add("run_at, command, input", "'2020-01-01', 'x', '" + input + "'");
  EXPECT_EQ(node.runner.started.at(0).task->context.input, input);
  std::size_t stored = 0;
  std::size_t bytes = 0;
  Database::inspect(location)->scan(0, SIZE_MAX, [&](const Scanned& scanned) {
    stored += scanned.progress != nullptr ? 1 : 0;
    bytes += (*scanned.row)[Column::input].size();
  });
  EXPECT_EQ(stored, 5001U);
  EXPECT_EQ(bytes, input.size());
}

TEST_P(StoreContract, ARowThatCouldExhaustMemoryIsRefused) {
  EXPECT_THAT(
      error_of([&] { add("cron, description", "'@daily', '" + std::string(21 * kMebibyte, 'x') + "'"); }),
      HasSubstr("far too large"));
}

TEST_P(StoreContract, AnEditHonoursAnApplicationsForeignKeys) {
  add("cron", "'@daily'");
  sql("CREATE TABLE reminders (task bigint REFERENCES tasks (id) ON DELETE CASCADE); INSERT INTO reminders "
      "VALUES (1)");
  const auto database = Database::inspect(location);
  database->editor().transact([&] {
    database->editor().remove(1);
    return true;
  });
  EXPECT_THAT(sql("SELECT task FROM reminders"), IsEmpty());
}

TEST_P(StoreContract, AnEditGoesOnAfterARefusal) {
  const auto database = Database::inspect(location);
  TaskEditor& editor = database->editor();
  TaskRow row;
  row[Column::name] = "Night_Shift";
  editor.transact([&] {
    EXPECT_THAT(error_of([&] { editor.insert(row); }), testing::StartsWith("no schedule"));
    row[Column::cron] = "@daily";
    row.id = editor.insert(row);
    row[Column::source] = "file";
    editor.update(row);
    return true;
  });
  EXPECT_THAT(editor.search("t_s", 0, 10).ids, ElementsAre(row.id));
  EXPECT_THAT(editor.search("n_g", 0, 10).ids, IsEmpty());
  EXPECT_THAT(editor.rows_from("file"), ElementsAre(row.id));
  EXPECT_THAT(editor.lasting_rows(5), ElementsAre(row.id));
  EXPECT_THAT(editor.names_like("night"), ElementsAre("Night_Shift"));
}

TEST(Stores, HaveTheSameColumnsAndRefuseTheSameValuesInTheSameWords) {
  const TempFolder folder;
  const PostgresServer server;
  for (const std::string& location : {(folder / "tasks.db").string(), server.url()})
    Database::prepare(location);
  const SqlClient sqlite(folder / "tasks.db");
  const PostgresClient postgres(server.url());
  EXPECT_EQ(postgres("SELECT column_name FROM information_schema.columns WHERE table_name = 'tasks' ORDER BY "
                     "ordinal_position"),
            sqlite("SELECT name FROM pragma_table_info('tasks')"));

  std::set<std::string> answers;
  for (const ColumnInfo& column : kColumns) {
    for (const char* value : {"''", "' '", "5", "-1", "1.5", "1804235400", "'5s'", "' Skip '", "'OFF'",
                              "'post'", "'x'", "'[1]'", "' {}'", "'HTTP://x'", "'2027-03-05 10:00'",
                              "'2027-02-30'", "'2027-13-01'", "'1969-01-01'", "'20270305T083000Z'"}) {
      const std::string others = column.role == ColumnRole::schedule ? "" : "after_task, ";
      const std::string statement = fmt::format("INSERT INTO tasks ({}{}) VALUES ({}{})", others, column.name,
                                                others.empty() ? "" : "'p', ", value);
      const std::string answer = error_of([&] { postgres(statement); });
      EXPECT_THAT(error_of([&] { sqlite(statement); }), testing::StartsWith(answer)) << statement;
      answers.insert(answer);
      const bool is_checked = column.kind == ValueKind::duration || column.kind == ValueKind::time;
      EXPECT_FALSE(is_checked && value == std::string_view("5") && answer == "no error") << statement;
    }
  }
  for (const char* rest :
       {"(cron, interval) VALUES ('@daily', '5s')", "(cron, command, handler) VALUES ('@daily', 'x', 'y')",
        "(run_at, timezone) VALUES ('2027-03-05 10:00', 'Europe/Berlin')",
        "(run_at, timezone) VALUES ('2027-03-05 10:00', 'etc/utc')"}) {
    const std::string statement = std::string("INSERT INTO tasks ") + rest;
    EXPECT_EQ(error_of([&] { postgres(statement); }), error_of([&] { sqlite(statement); }));
  }
  EXPECT_GT(answers.size(), 15U);
}

}  // namespace
}  // namespace tickd::test
