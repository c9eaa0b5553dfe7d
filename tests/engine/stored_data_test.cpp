// What earlier versions stored must open, whole. Add a folder to tests/data/stored/ with each new schema
// version.

#include <fmt/format.h>

#include "engine/fixture.hpp"

namespace tickd::test {
namespace {

class StoredData : public EngineTest {
 protected:
  /// It is opened a minute after its last run began.
  void open_copy_of(const std::string& version) {
    crash();
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) std::filesystem::remove(file);
    std::filesystem::copy(TEST_DATA "/stored/" + version, folder.path());
    clock = ManualClock(at(state("SELECT max(started_at) FROM runs").front()) + 1min);
    start();
  }
};

TEST_F(StoredData, Version1GoesOnWhereItLeftOff) {
  open_copy_of("1");
  EXPECT_THAT(observer.errors, IsEmpty());
  EXPECT_EQ(observer.tasks_at_ready, 5U);
  EXPECT_THAT(runner.started, IsEmpty());
  EXPECT_THAT(state("SELECT task, status, attempt FROM runs ORDER BY task, attempt"),
              ElementsAre("after|succeeded|1", "flaky|failed|1", "flaky|waiting|2", "once|succeeded|1"));
  EXPECT_THAT(state("SELECT output FROM run_output JOIN runs ON id = run_id WHERE task = 'once'"),
              ElementsAre("héllo\n"));

  jump(1h);
  Rows started;
  for (const Job& job : runner.started) started.push_back(fmt::format("{} #{}", job.task->name, job.attempt));
  EXPECT_THAT(started, testing::UnorderedElementsAre("flaky #2", "hourly #1"));
}

}  // namespace
}  // namespace tickd::test
