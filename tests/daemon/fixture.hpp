#pragma once

#include <csignal>

#include "daemon/process.hpp"
#include "support/sandbox.hpp"

namespace tickd::test {

struct Result {
  int status = -1;
  std::string out;
  std::string err;
};

/// The built program, in a private folder that has an empty `tasks.db`.
class DaemonTest : public testing::Test {
 protected:
  /// A command that goes on until the test calls `release`, or is over.
  static constexpr const char* kBlock = "while [ -e hold ]; do sleep 0.02; done";

  void SetUp() override;
  void TearDown() override;

  /// Runs a shell command in the folder, with `tickd` on its PATH.
  [[nodiscard]] Result run(const std::string& command) const;

  /// Starts the daemon behind `launcher`, such as `exec env A=1`, and waits until it is ready.
  void serve(const std::string& flags = "", const std::string& launcher = "exec");
  void launch(const std::string& command);
  void kill_daemon();
  void release() const { std::filesystem::remove(folder / "hold"); }

  void sql(const std::string& statements) const { (SqlClient(folder / "tasks.db"))(statements); }
  void add(const std::string& columns, const std::string& values) const {
    sql("INSERT INTO tasks (" + columns + ") VALUES (" + values + ")");
  }

  /// Adds a one-shot that is due, with further columns if given.
  void add_now(const std::string& command, const std::string& columns = "description",
               const std::string& values = "NULL") const;

  [[nodiscard]] Rows state(const std::string& query) const {
    return SqlClient(folder / "tasks.state.db")(query);
  }
  [[nodiscard]] std::size_t count_runs(const std::string& condition) const {
    return state("SELECT id FROM runs WHERE " + condition).size();
  }
  [[nodiscard]] std::string file(const std::string& name) const { return read_file(folder / name); }
  [[nodiscard]] std::string log() const { return file("log"); }

  [[nodiscard]] bool logs(const std::string& text, std::size_t times = 1) const;
  [[nodiscard]] bool has_runs(const std::string& condition, std::size_t count = 1) const;

  /// Waits for the first run to end, and returns what it printed.
  [[nodiscard]] std::string output() const;

  /// Waits for a job to write `count` pids to the file `pids`.
  [[nodiscard]] std::vector<pid_t> pids(std::size_t count) const;

  TempFolder folder;
  std::optional<Process> daemon;

 private:
  [[nodiscard]] std::string in_folder(const std::string& command) const;
};

}  // namespace tickd::test
