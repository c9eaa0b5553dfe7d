// Mixed jobs and constant edits, while the daemon's memory, descriptors and files are watched.

#include <algorithm>
#include <fstream>
#include <list>
#include <map>
#include <set>
#include <span>

#include <sys/mman.h>
#include <unistd.h>

#include "torture/torture.hpp"

namespace tickd::test {
namespace {

namespace fs = std::filesystem;

/// Each gauge's reading, by its name.
using Sample = std::map<std::string, std::uintmax_t>;

std::uintmax_t status_field(pid_t pid, const std::string& field) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid));
  return std::stoul(status.substr(status.find(field) + field.size()));
}

std::uintmax_t kibibytes_of(const fs::path& folder, std::string_view prefix) {
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code rotated_away;
    const std::uintmax_t size = entry.file_size(rotated_away);
    if (!rotated_away && entry.path().filename().string().starts_with(prefix)) bytes += size;
  }
  return bytes / 1024;
}

Sample measure(pid_t pid, const fs::path& folder) {
  const auto descriptors = std::distance(fs::directory_iterator(fmt::format("/proc/{}/fd", pid)), {});
  return {{"descriptors", descriptors},
          {"threads", status_field(pid, "Threads:")},
          {"memory KiB", status_field(pid, "RssAnon:")},
          {"task file KiB", kibibytes_of(folder, "tasks.db")},
          {"state file KiB", kibibytes_of(folder, "tasks.state.db")},
          {"log files KiB", kibibytes_of(folder, "rotated")}};
}

std::uintmax_t peak(std::span<const Sample> samples, const std::string& gauge) {
  std::uintmax_t most = 0;
  for (const Sample& sample : samples) most = std::max(most, sample.at(gauge));
  return most;
}

std::span<const Sample> third(std::span<const Sample> samples, std::size_t index) {
  return samples.subspan(index * samples.size() / 3, samples.size() / 3);
}

/// The gauges whose peak in the last third is above that in the middle third, by more than their noise.
Rows still_growing(std::span<const Sample> samples) {
  Rows growing;
  for (const auto& [gauge, first_reading] : samples.front()) {
    const std::uintmax_t noise = gauge.ends_with("KiB") ? 256 : 8;
    if (peak(third(samples, 2), gauge) > peak(third(samples, 1), gauge) + noise) growing.push_back(gauge);
  }
  return growing;
}

class Soak : public TortureTest {
 protected:
  /// Each period ends with a sample. The long form has 180, of ten seconds each.
  void soak(const std::function<void()>& each_period) {
    serve_with_api("--log-file rotated --log-file-size 128KiB --log-files 2", "exec");
    add_mixed_jobs();
    std::vector<Sample> samples;
    const auto began = std::chrono::steady_clock::now();
    for (int period = 1; period <= quick_or_long(3, 180) && !HasFailure(); ++period) {
      each_period();
      use_commands_and_api();
      for (int edit = 0; edit < kEditsInPeriod; ++edit) {
        edit_at_random();
        if (is_long_form())
          std::this_thread::sleep_until(began + 10s * period - 95ms * (kEditsInPeriod - edit));
      }
      samples.push_back(sample_at_rest());
    }
    if (!HasFailure()) judge(samples);
  }

 private:
  static constexpr int kEditsInPeriod = 100;
  static constexpr int kDormantTasks = 1000;

  void add_mixed_jobs() const {
    add("name, interval, overlap, timeout, retries, retry_delay, on_failure, mutex, command", R"(
        'beat',    '50ms',  NULL,      NULL,    0, NULL,   NULL,    NULL, NULL), (
        'witness', '400ms', 'queue',   NULL,    0, NULL,   NULL,    'm',  'echo $TICKD_SCHEDULED_AT >>witness'), (
        'chatty',  '1s',    NULL,      NULL,    0, NULL,   NULL,    'm',  'seq 300'), (
        'failing', '2s',    NULL,      NULL,    1, '50ms', 'alert', NULL, 'echo no; exit 3'), (
        'hanging', '3s',    NULL,      '100ms', 0, NULL,   'alert', NULL, 'sleep 9 & sleep 9'), (
        'orphans', '3s',    'replace', NULL,    0, NULL,   NULL,    NULL, 'sleep 0.1 &')");
    add("name, cron, argv, input", R"('alert', '@manual', '["cat"]', NULL), (
                                      'cat', '*/2 * * * * *', '["cat"]', 'some input'), (
                                      'absent', '*/2 * * * * *', '["/no/such/program"]', NULL)");
    add("name, after_task, command", "'follower', 'cat', 'true'");
    add("name, fixed_delay, url", fmt::format("'call', '300ms', '{}'", server_.url()));
    sql(with_numbers(kDormantTasks) +
        "INSERT INTO tasks (name, cron) SELECT 'dormant' || i, '@manual' FROM n");
    // The change log keeps 131,072 edits. Fill it, as months of use would.
    for (int pass = 0; pass < quick_or_long(0, 135); ++pass)
      sql(fmt::format("UPDATE tasks SET description = {} WHERE name GLOB 'dormant*'", pass));
  }

  /// Names are reused, since a deleted task's history is kept for days.
  void edit_at_random() {
    constexpr std::array kEdits{
        "UPDATE tasks SET description = hex(randomblob(20)) WHERE name IN ('beat', 'witness', 'dormant{0}')",
        "UPDATE tasks SET cron = '{1} 3 29 2 *', timezone = 'Europe/Berlin' WHERE name = 'dormant{0}'",
        "UPDATE tasks SET cron = '0 25 * * {1}' WHERE name = 'dormant{0}'",
        "INSERT OR REPLACE INTO tasks (name, interval) VALUES ('churn{0}', '1{1}0ms')",
        "UPDATE tasks SET enabled = NOT enabled WHERE name = 'churn{0}'",
        "DELETE FROM tasks WHERE name = 'churn{0}'",
        "INSERT OR REPLACE INTO tasks (name, run_at, command) "
        "VALUES ('once', strftime('%Y-%m-%d %H:%M:%f'), 'echo {1}')"};
    const char* edit = kEdits.at(static_cast<std::size_t>(below(kEdits.size())));
    sql(fmt::format(fmt::runtime(edit), 1 + below(3), below(60)));
  }

  void use_commands_and_api() const {
    must("tickd run alert");
    for (const char* request : {"GET /api/tasks", "GET /api/runs", "GET /metrics"})
      EXPECT_EQ(ask(request), 200);
  }

  /// With no job running, so that their pipes are not counted.
  Sample sample_at_rest() {
    const std::size_t witnessed = file("witness").size();
    EXPECT_TRUE(eventually([&] { return file("witness").size() > witnessed; }));
    sql("INSERT INTO tickd_pauses (reason) VALUES ('to measure')");
    EXPECT_TRUE(eventually([&] { return count_runs("status = 'running'") == 0; }));
    const Sample sample = measure(daemon.value().pid(), folder.path());
    sql("DELETE FROM tickd_pauses");
    return sample;
  }

  void judge(std::span<const Sample> samples) const {
    for (const auto& [gauge, first_reading] : samples.front()) {
      report(fmt::format("{}: peaks of {}, {} and {} in the three thirds", gauge,
                         peak(third(samples, 0), gauge), peak(third(samples, 1), gauge),
                         peak(third(samples, 2), gauge)));
    }
    report(state("SELECT max(id) FROM runs").front() + " runs");
    Rows growing = still_growing(samples);
    // Histories and caches take minutes to fill.
    if (!is_long_form())
      std::erase_if(growing, [](const std::string& gauge) { return gauge != "descriptors"; });
    EXPECT_THAT(growing, IsEmpty());
    const Rows slots = lines_of(file("witness"));
    EXPECT_THAT(std::set(slots.begin(), slots.end()), SizeIs(slots.size()));
  }

  HttpServer server_{200, "fine"};
};

TEST_F(Soak, WithReloadsAllLevelsOff) {
  std::size_t starts = 1;
  soak([&] {
    must("tickd reload");
    EXPECT_TRUE(logs("tickd ready", ++starts));  // The log has the new port by then.
  });
}

// A reload starts the program afresh, which would hide a leak of memory.
TEST_F(Soak, WithoutReloadsAllLevelsOff) {
  soak([] {});
}

TEST(SoakGauges, CatchLeaks) {
  const TempFolder folder;
  std::list<std::ifstream> descriptors;
  // Mapped, since the heap may have resident pages to spare.
  constexpr std::size_t kLeak = 4'000'000;
  std::vector<Sample> samples;
  for (int period = 0; period < 3; ++period) {
    for (int leak = 0; leak < 10; ++leak) descriptors.emplace_back("/dev/null");
    std::ofstream(folder / "tasks.state.db-wal", std::ios::app) << std::string(kLeak / 10, 'x');
    ASSERT_NE(mmap(nullptr, kLeak, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
              MAP_FAILED);
    samples.push_back(measure(getpid(), folder.path()));
  }
  EXPECT_THAT(still_growing(samples), ElementsAre("descriptors", "memory KiB", "state file KiB"));
}

}  // namespace
}  // namespace tickd::test
