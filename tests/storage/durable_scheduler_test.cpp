#include "tickd/storage/durable_scheduler.hpp"

#include <atomic>

#include "support/sandbox.hpp"

namespace tickd::test {
namespace {

class Embedded : public testing::Test {
 protected:
  [[nodiscard]] Rows outcomes(std::size_t count) const {
    Rows rows;
    EXPECT_TRUE(eventually([&] {
      rows = SqlClient(folder / "tasks.state.db")(
          "SELECT status, detail, output FROM runs LEFT JOIN run_output ON run_id = id WHERE finished_at NOT "
          "NULL ORDER BY task_id, id");
      return rows.size() >= count;
    }));
    return rows;
  }

  static void wait_for_stop(const Call& call) {
    while (!call.stop_token().stop_requested()) std::this_thread::sleep_for(1ms);
  }

  TempFolder folder;
  std::filesystem::path file = folder / "tasks.db";
};

TEST_F(Embedded, HandlersGetTheirCallAndThrowingIsFailure) {
  DurableScheduler scheduler(file);
  scheduler.on("flaky", [](const Call& call) {
    call.print(std::string(call.task) + ' ' + std::string(call.input) + ' ' + format_time(call.scheduled_at) +
               ' ' + call.env.at("A"));
    if (call.attempt == 1) throw std::runtime_error("not yet");
  });
  scheduler.start();
  (SqlClient(file))(R"(INSERT INTO tasks (name, run_at, handler, input, env, retries, retry_delay)
                       VALUES ('t', '2027-01-01', 'flaky', 'hi', '{"A": "b"}', 1, '1ms'))");
  EXPECT_THAT(outcomes(2), ElementsAre("failed|not yet|t hi 2027-01-01T00:00:00.000Z b",
                                       "succeeded||t hi 2027-01-01T00:00:00.000Z b"));
}

TEST_F(Embedded, ABlockedHandlerHoldsUpNoOtherAndIsAskedToStop) {
  std::optional<DurableScheduler> scheduler(std::in_place, file, DurableOptions{.shutdown_timeout = 10ms});
  scheduler->on("block", wait_for_stop);
  scheduler->start();
  scheduler->add({{"run_at", "2027-01-01"}, {"handler", "block"}});
  scheduler->add({{"run_at", "2027-01-01"}, {"handler", "block"}, {"timeout", "20ms"}});
  EXPECT_THAT(outcomes(1), ElementsAre(testing::StartsWith("timed_out")));
  scheduler.reset();
  EXPECT_THAT(outcomes(2), ElementsAre(testing::StartsWith("interrupted"), testing::_));
}

TEST_F(Embedded, AHandlerThatFinishesLateIsNotRepeated) {
  DurableScheduler scheduler(file);
  scheduler.on("slow", [](const Call&) { std::this_thread::sleep_for(200ms); });
  scheduler.start();
  scheduler.add({{"run_at", "2027-01-01"}, {"handler", "slow"}, {"timeout", "1ms"}, {"retries", "1"}});
  EXPECT_THAT(outcomes(1), ElementsAre("succeeded||"));
}

TEST_F(Embedded, ReadingTheLockFileDoesNotDropTheLock) {
  const DurableScheduler scheduler(file);
  read_file(folder / "tasks.db.lock");
  EXPECT_TRUE(InstanceLock::holder(DatabaseFiles(file)));
}

TEST_F(Embedded, PutAtEveryStartRepeatsNothing) {
  std::atomic<int> calls = 0;
  for (std::size_t starts = 1; starts <= 3; ++starts) {
    DurableScheduler scheduler(file);
    scheduler.on("count", [&](const Call&) { ++calls; });
    scheduler.put("once", {{"run_at", "2027-01-01"}, {"handler", "count"}});
    scheduler.start();
    scheduler.add({{"run_at", "2027-01-01"}});
    ASSERT_THAT(outcomes(starts + 1), SizeIs(starts + 1));
  }
  EXPECT_EQ(calls, 1);
}

TEST_F(Embedded, AHandlerCanEditTasks) {
  DurableScheduler scheduler(file);
  scheduler.on("edit", [&](const Call& call) {
    scheduler.update("later", {{"run_at", "2027-01-01"}});
    call.print(scheduler.cancel(call.task) && !scheduler.cancel(call.task) ? "gone" : "still there");
  });
  scheduler.put("first", {{"run_at", "2027-01-01"}, {"handler", "edit"}});
  scheduler.put("later", {{"cron", "@yearly"}});
  scheduler.start();
  EXPECT_THAT(outcomes(2), ElementsAre("succeeded||gone", "succeeded||"));
}

TEST_F(Embedded, WhatCannotRunIsRefusedOrInvalid) {
  std::atomic<int> complaints = 0;
  DurableScheduler scheduler(
      file, {.log = [&](Level level, std::string_view line) {
        complaints +=
            level == Level::error && line.starts_with("TIMER_1: handler: none called \"other\"") ? 1 : 0;
      }});
  scheduler.on("greet", [](const Call&) {});
  EXPECT_THAT(error_of([&] { scheduler.add({{"cron", "@daily"}, {"handler", "gret"}}); }),
              HasSubstr("did you mean \"greet\""));
  EXPECT_THAT(error_of([&] { scheduler.add({{"cron", "@daily"}, {"command", "ls"}}); }),
              HasSubstr("runs only handlers"));
  EXPECT_THAT(error_of([&] { scheduler.add({{"intervall", "5s"}}); }),
              HasSubstr("did you mean \"interval\""));
  EXPECT_THAT(error_of([&] { DurableScheduler{file}; }), HasSubstr("already serving"));
  EXPECT_THAT(SqlClient(file)("SELECT * FROM tasks"), IsEmpty());
  scheduler.start();
  (SqlClient(file))("INSERT INTO tasks (cron, handler) VALUES ('@daily', 'other')");
  EXPECT_TRUE(eventually([&] { return complaints == 1; }));
}

}  // namespace
}  // namespace tickd::test
