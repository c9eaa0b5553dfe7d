#pragma once

#include <csignal>
#include <map>

#include "cluster/postgres.hpp"
#include "daemon/cli_fixture.hpp"

namespace tickd::test {

/// Daemons on a server of their own. They share the test's folder, and log to `NAME.log` there.
class ClusterTest : public CliTest {
 protected:
  /// `launcher` is the server's.
  void start_server(const std::string& launcher = "") {
    write_file(folder / "cluster.json",
               Json{{"db", server.emplace(launcher).url()}, {"history_runs", 100'000}}.dump());
  }

  void TearDown() override {
    release();
    for (auto& [name, node] : nodes) {
      node.signal(SIGCONT);
      if (node.is_running()) stop(name);
      if (HasFailure()) std::cerr << run("grep -hv ' run ' " + name + ".log | tail -30").out;
    }
    CliTest::TearDown();
  }

  static std::string on_cluster(const std::string& command) {
    return "unset TICKD_DB; export TICKD_CONFIG=cluster.json; " + command;
  }

  void launch_node(const std::string& name, const std::string& flags = "", const std::string& launcher = "") {
    nodes.erase(name);
    nodes.try_emplace(name, fmt::format("cd {0} && exec {1} " TICKD_FOLDER
                                        "/tickd serve --config cluster.json {2} >{3}.log 2>&1",
                                        folder.path().string(), launcher, flags, name));
  }

  [[nodiscard]] bool node_logs(const std::string& name, const std::string& text,
                               std::size_t times = 1) const {
    return eventually([&] { return occurrences(file(name + ".log"), text) >= times; }, 60s);
  }

  void start_node(const std::string& name, const std::string& flags = "", const std::string& launcher = "") {
    std::filesystem::remove(folder / (name + ".log"));
    launch_node(name, "--node " + name + " " + flags, launcher);
    if (!node_logs(name, "tickd ready")) throw Error("the node did not start: " + file(name + ".log"));
  }

  void stop(const std::string& name) {
    nodes.at(name).signal(SIGTERM);
    EXPECT_EQ(nodes.at(name).wait(), 0) << name;
  }

  Rows query(const std::string& text) const { return PostgresClient(server.value().url())(text); }

  [[nodiscard]] bool comes_true(const std::string& condition) const {
    const PostgresClient client(server.value().url());
    return eventually(
        [&] {
          std::this_thread::sleep_for(25ms);
          return client("SELECT " + condition).front() == "t";
        },
        60s);
  }

  std::optional<PostgresServer> server;
  std::map<std::string, Process> nodes;
};

}  // namespace tickd::test
