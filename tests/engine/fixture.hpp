#pragma once

#include "engine/fakes.hpp"
#include "support/sandbox.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd::test {

/// The real engine on a real database, with a hand-stepped clock that starts at Monday 2027-03-01 00:00 UTC.
class EngineTest : public testing::Test {
 protected:
  EngineTest() { start(); }

  void open() {
    observer.tasks_at_ready.reset();
    store = std::make_unique<HookedStore>(SqliteStore::open(files, {.now = clock.now()}));
    engine = std::make_unique<Engine>(EngineParts{clock, *store, runner, observer}, options);
  }

  void start() {
    open();
    step();
  }

  /// As `kill -9` of the daemon alone.
  void crash() {
    engine.reset();
    store.reset();
    runner.engine_died();
  }

  void restart_after(Nanos downtime = 0s) {
    crash();
    clock.advance(downtime);
    start();
  }

  /// Steps until nothing more is due.
  void step() {
    for (int steps = 0; steps == 0 || engine->time_until_step() == 0ns; ++steps) {
      ASSERT_LT(steps, 10'000) << "the engine never comes to rest";
      engine->step();
    }
  }

  /// Time passes with the engine looking on, every `tick`.
  void pass(Nanos time, Nanos tick = 1s) {
    for (; time > 0ns; time -= tick) {
      clock.advance(std::min(time, tick));
      step();
    }
  }

  /// Time passes all at once, as for a frozen process.
  void jump(Nanos time) { pass(time, time); }

  void edit(const std::string& statements) {
    (SqlClient(files.tasks))(statements);
    step();
  }

  void add(const std::string& columns, const std::string& values) {
    edit("INSERT INTO tasks (" + columns + ") VALUES (" + values + ")");
  }

  /// Adds `count` rows; `values` may use `i`.
  void add_many(int count, const std::string& columns, const std::string& values) {
    edit("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " + std::to_string(count) +
         ") INSERT INTO tasks (" + columns + ") SELECT " + values + " FROM n");
  }

  void end_jobs(int exit_code = 0) {
    for (const auto& [run, process] : std::map(runner.alive)) runner.end(run, exit_code);
    step();
  }

  [[nodiscard]] Rows state(const std::string& query) const { return SqlClient(files.state)(query); }

  /// Each run as "HH:MM:SS status", then " xN" if it stands for N slots and " #N" for attempt N.
  [[nodiscard]] Rows runs(const std::string& condition = "1") const {
    return state(
        "SELECT substr(scheduled_at, 12, 8) || ' ' || status || iif(slots > 1, ' x' || slots, '') || "
        "iif(attempt > 1, ' #' || attempt, '') FROM runs WHERE " +
        condition + " ORDER BY scheduled_at, attempt, id");
  }

  TempFolder folder;
  DatabaseFiles files{folder / "tasks.db"};
  ManualClock clock;
  FakeRunner runner;
  RecordingObserver observer;
  EngineOptions options;
  std::unique_ptr<HookedStore> store;
  std::unique_ptr<Engine> engine;
};

}  // namespace tickd::test
