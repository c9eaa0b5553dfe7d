#include "daemon/fixture.hpp"

namespace tickd::test {
namespace {

using Examples = DaemonTest;

TEST_F(Examples, Timers) {
  EXPECT_THAT(run(TICKD_FOLDER "/examples/example_timers").out, HasSubstr("the answer is 42"));
}

TEST_F(Examples, Reminders) {
  Process program(std::string("cd ") + folder.path().string() + " && { " + kBlock +
                  "; } | " TICKD_FOLDER "/examples/example_reminders tasks.db >log");
  ASSERT_TRUE(logs("Reminder: Drink some water"));
  add("run_at, handler, input", "datetime('now'), 'remind', 'Stretch'");
  EXPECT_TRUE(logs("Reminder: Stretch"));
  EXPECT_THAT(run("tickd list").out, Not(HasSubstr("invalid")));
  release();
  EXPECT_EQ(program.wait(), 0);
}

}  // namespace
}  // namespace tickd::test
