// What the machine can do with no scheduler in the way.
// Usage: bench_floors spawn|wake-up|history|read-rows SECONDS NEW_DATABASE

#include <array>
#include <cstdint>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>

#include <SQLiteCpp/SQLiteCpp.h>
#include <spawn.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;

void run_shell() {
  std::array<std::string, 3> words{"sh", "-c", "true"};
  const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t child = 0;
  int status = 0;
  if (posix_spawn(&child, "/bin/sh", nullptr, nullptr, argv.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child || status != 0) {
    throw std::runtime_error("sh -c true failed");
  }
}

/// A thread for each core, because posix_spawn blocks its caller until the exec.
double shells_a_second(double seconds) {
  const auto start = Clock::now();
  const auto loop = [&] {
    int count = 0;
    for (; seconds_since(start) < seconds; ++count) run_shell();
    return count;
  };
  std::vector<std::future<int>> threads(std::thread::hardware_concurrency());
  for (auto& thread : threads) thread = std::async(std::launch::async, loop);
  int shells = 0;
  for (auto& thread : threads) shells += thread.get();
  return shells / seconds_since(start);
}

/// A timerfd, because a sleep would add the thread's timer slack.
double wake_up_p99(double seconds) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  std::vector<Clock::duration> delays(static_cast<std::size_t>(seconds * 1000));
  auto deadline = Clock::now();
  for (auto& delay : delays) {
    deadline += 1ms;
    const auto at = deadline.time_since_epoch();
    const itimerspec setting{.it_value = {.tv_sec = at / 1s, .tv_nsec = at % 1s / 1ns}};
    std::uint64_t expirations = 0;
    if (timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr) != 0 ||
        read(timer, &expirations, sizeof expirations) < 0) {
      throw std::runtime_error("the timerfd failed");
    }
    delay = Clock::now() - deadline;
  }
  close(timer);
  return p99_microseconds(delays);
}

SQLite::Database create_database(const std::string& path) {
  SQLite::Database database(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX);
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  return database;
}

/// Ten columns appended in synced batches of 1,000, with no index and no pruning.
double history_rows_a_second(double seconds, const std::string& path) {
  SQLite::Database database = create_database(path);
  database.exec(R"(CREATE TABLE run (id INTEGER PRIMARY KEY, task, scheduled_at, started_at, finished_at,
                                     attempt, status, exit_code, slots, detail))");
  SQLite::Statement insert(database, "INSERT INTO run VALUES (NULL, ?1, ?2, ?2, ?2, 1, 2, 0, 1, NULL)");
  const auto start = Clock::now();
  std::int64_t rows = 0;
  while (seconds_since(start) < seconds) {
    SQLite::Transaction batch(database);
    for (int task = 0; task < 1000; ++task, ++rows) {
      insert.bind(1, task);
      insert.bind(2, 1'800'000'000'000 + rows);
      insert.exec();
      insert.reset();
    }
    batch.commit();
  }
  return static_cast<double>(rows) / seconds_since(start);
}

double milliseconds_to_read_rows(const std::string& path) {
  create_database(path).exec(R"(
      CREATE TABLE tasks (id INTEGER PRIMARY KEY, name TEXT, cron TEXT);
      WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 100000)
      INSERT INTO tasks SELECT n, 'task-' || n, '0 0 1 1 *' FROM counter)");
  const auto start = Clock::now();
  const SQLite::Database database(path, SQLite::OPEN_READONLY | SQLite::OPEN_NOMUTEX);
  SQLite::Statement select(database, "SELECT id, name, cron FROM tasks");
  while (select.executeStep()) {
    for (int column = 1; column <= 2; ++column) select.getColumn(column).getText();
  }
  return seconds_since(start) * 1000;
}

Figure run(const std::vector<std::string>& arguments) {
  const std::string& mode = arguments.at(1);
  const double seconds = std::stod(arguments.at(2));
  if (mode == "spawn") return {"rate", shells_a_second(seconds)};
  if (mode == "wake-up") return {"p99_us", wake_up_p99(seconds)};
  if (mode == "history") return {"rate", history_rows_a_second(seconds, arguments.at(3))};
  if (mode == "read-rows") return {"fire_ms", milliseconds_to_read_rows(arguments.at(3))};
  throw std::invalid_argument("unknown mode " + mode);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::report(bench::run, argc, argv); }
