#pragma once

#include <nlohmann/json.hpp>

#include "daemon/fixture.hpp"

namespace tickd::test {

using Json = nlohmann::json;
using testing::AllOf;
using testing::StartsWith;

/// With one line on standard error.
MATCHER_P2(fails_with, status, text, "") {
  *result_listener << "status " << arg.status << ", " << arg.err;
  return arg.status == status && arg.err.find(text) != std::string::npos && occurrences(arg.err, "\n") == 1;
}

class CliTest : public DaemonTest {
 protected:
  /// What a command prints. It must succeed.
  std::string ok(const std::string& command) const {
    const Result result = run(command);
    EXPECT_EQ(result.status, 0) << command << '\n' << result.out << result.err;
    return result.out;
  }

  Json json(const std::string& command) const { return Json::parse(ok(command + " --json")); }
  [[nodiscard]] Rows rows(const std::string& query) const { return SqlClient(folder / "tasks.db")(query); }

  void stop_daemon() {
    daemon.value().signal(SIGTERM);
    EXPECT_EQ(daemon.value().wait(), 0);
  }
};

}  // namespace tickd::test
