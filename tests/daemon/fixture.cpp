#include "daemon/fixture.hpp"

namespace tickd::test {

void DaemonTest::SetUp() {
  write_file(folder / "hold", "");
  write_file(folder / "empty.json", "{}");
  ASSERT_EQ(run("tickd init").status, 0);
}

void DaemonTest::TearDown() {
  if (HasFailure()) std::cerr << log().substr(0, 8000);
  if (!daemon || !daemon->is_running()) return;
  release();
  daemon->signal(SIGCONT);
  daemon->signal(SIGTERM);
  EXPECT_EQ(daemon->wait(), 0) << log().substr(0, 8000);
}

std::string DaemonTest::in_folder(const std::string& command) const {
  return "cd " + folder.path().string() +
         " && export PATH=" TICKD_FOLDER ":$PATH TICKD_DB=tasks.db TICKD_CONFIG=empty.json && " + command;
}

Result DaemonTest::run(const std::string& command) const {
  const TempFolder streams;
  const int status = Process(in_folder("{ " + command + "\n} >" + (streams / "out").string() + " 2>" +
                                       (streams / "err").string()))
                         .wait();
  return {.status = status, .out = read_file(streams / "out"), .err = read_file(streams / "err")};
}

void DaemonTest::launch(const std::string& command) { daemon.emplace(in_folder(command)); }

void DaemonTest::serve(const std::string& flags, const std::string& launcher) {
  const std::size_t before = occurrences(log(), "tickd ready");
  launch(launcher + " tickd serve " + flags + " 2>>log");
  if (!logs("tickd ready", before + 1)) throw Error("the daemon did not start");
}

void DaemonTest::kill_daemon() { daemon.reset(); }

void DaemonTest::add_now(const std::string& command, const std::string& columns,
                         const std::string& values) const {
  std::string literal = "'";
  for (const char c : command) literal.append(c == '\'' ? 2 : 1, c);
  add("run_at, command, " + columns, "datetime('now'), " + literal + "', " + values);
}

bool DaemonTest::logs(const std::string& text, std::size_t times) const {
  return eventually([&] { return occurrences(log(), text) >= times; });
}

bool DaemonTest::has_runs(const std::string& condition, std::size_t count) const {
  return eventually([&] { return count_runs(condition) >= count; }, 90s);
}

std::string DaemonTest::output() const {
  if (!has_runs("id = 1 AND finished_at NOT NULL")) return "the run did not end";
  return state("SELECT (SELECT output FROM run_output WHERE run_id = 1)").front();
}

std::vector<pid_t> DaemonTest::pids(std::size_t count) const {
  if (!eventually([&] { return occurrences(file("pids"), "\n") >= count; }))
    throw Error("the job wrote too few pids");
  std::vector<pid_t> found;
  for (const std::string& line : lines_of(file("pids"))) found.push_back(std::stoi(line));
  return found;
}

}  // namespace tickd::test
