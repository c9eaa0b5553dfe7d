// Random tasks, edits, crashes, failed commits and clock steps, against two engines that share one database.
// TICKD_TEST_SEED=n replays one seed; TICKD_TEST_SEEDS=n runs more of them.

#include <random>
#include <set>

#include <fmt/format.h>

#include "engine/fixture.hpp"

namespace tickd::test {
namespace {

constexpr std::size_t kMaxRunning = 3;
constexpr int kEvents = 400;

/// Thrown through an engine to end it between any two of its acts.
struct PowerCut {};

struct Node {
  std::string name;
  FakeRunner runner;
  RecordingObserver observer;
  std::unique_ptr<HookedStore> store;
  std::unique_ptr<Engine> engine;
  bool stepping = false;
};

enum class Fault : std::uint8_t { none, versions_ignored, survivors_ignored };

class Simulation {
 public:
  explicit Simulation(unsigned seed, Fault fault = Fault::none) : random_(seed), fault_(fault) {}

  /// Returns the promises that were broken.
  Rows run() {
    nodes_[0].name = "a";
    nodes_[1].name = "b";
    for (Node& node : nodes_) boot(node);
    add_steady_tasks();
    for (int event = 0; event < kEvents; ++event) {
      random_event();
      for (Node& node : nodes_) {
        if (chance(80)) step(node);
      }
    }
    calm_down();
    check_records();
    return broken_;
  }

  [[nodiscard]] std::size_t jobs_started() const { return starts_.size(); }
  [[nodiscard]] std::size_t races_lost() const { return races_lost_; }

 private:
  bool chance(unsigned percent) { return random_() % 100 < percent; }
  std::string pick(const Rows& choices) { return choices[random_() % choices.size()]; }
  void sql(const std::string& statements) const { (SqlClient(files_.tasks))(statements); }

  void boot(Node& node) {
    node.store = std::make_unique<HookedStore>(SqliteStore::open(files_, {.now = clock_.now()}));
    node.store->before_commit = [this, &node] { meddle_before_commit(node); };
    node.store->after_commit = [this] { maybe_fail(); };
    node.runner.on_start = [this, &node](const Job& job) { check_start(node, job); };
    node.engine = std::make_unique<Engine>(
        EngineParts{clock_, *node.store, node.runner, node.observer},
        EngineOptions{.max_running = kMaxRunning, .retention = {.runs = 1'000'000}, .node = node.name});
  }

  void crash(Node& node) {
    races_lost_ += node.store->lost;
    node.engine.reset();
    node.runner.engine_died();
    if (chance(50)) node.runner.alive.clear();
    if (fault_ == Fault::survivors_ignored) ghosts_.merge(node.runner.alive);
    boot(node);
  }

  void maybe_fail() {
    if (calm_) return;
    if (chance(3)) throw StoreError("injected");
    if (chance(2)) throw PowerCut{};
  }

  /// Lets the other engine in between this one's reading and its commit.
  void meddle_before_commit(const Node& node) {
    maybe_fail();
    if (!chance(30)) return;
    const Rows versions = SqlClient(files_.state)(
        "SELECT 'UPDATE progress SET version = ' || version || ' WHERE key = ' || key || ';' FROM progress");
    step(nodes_[&node == nodes_.data() ? 1 : 0]);
    if (fault_ == Fault::versions_ignored)
      (SqlClient(files_.state))(fmt::format("{}", fmt::join(versions, "")));
  }

  void step(Node& node) {
    if (std::exchange(node.stepping, true)) return;
    try {
      for (int steps = 0; steps == 0 || node.engine->time_until_step() == 0ns; ++steps) {
        if (steps == 1000) throw Error("the engine never comes to rest");
        node.engine->step();
      }
    } catch (const PowerCut&) {
      crash(node);
    }
    node.stepping = false;
  }

  std::string random_policy() {
    return fmt::format("{}, '{}', '{}', {}, '{}', {}, {}", pick({"'x'", "'x'", "'x'", "NULL"}),
                       pick({"skip", "queue", "allow", "replace"}), pick({"once", "skip", "all"}),
                       random_() % 3, pick({"1s", "7s"}), pick({"NULL", "'20s'"}),
                       pick({"NULL", "NULL", "'m'", "'n'"}));
  }

  static constexpr std::string_view kPolicy =
      "command, overlap, missed, retries, retry_delay, timeout, mutex";

  /// Tasks whose schedules are never edited, so that every slot of theirs must be on record.
  void add_steady_tasks() {
    for (const char* schedule : {"'steady-10', '*/10 * * * * *', NULL", "'steady-30', NULL, '30s'"}) {
      sql(fmt::format("INSERT INTO tasks (name, cron, interval, {}) VALUES ({}, {})", kPolicy, schedule,
                      random_policy()));
    }
    calm_ = true;
    step(nodes_[0]);
    clock_.advance(30s);  // Once they have had a slot, a clock set back cannot give them earlier ones.
    step(nodes_[0]);
    calm_ = false;
  }

  void random_edit() {
    const std::string name = pick({"p", "q", "r", "s"});
    const std::string schedule =
        pick({"'*/7 * * * * *', NULL, NULL, NULL", "NULL, '5s', NULL, NULL", "NULL, NULL, '4s', NULL",
              "'61 * * * *', NULL, NULL, NULL", "NULL, NULL, NULL, '2027-02-01'",
              "NULL, NULL, NULL, '2027-03-01 00:05'"});
    sql(pick({fmt::format(
                  "REPLACE INTO tasks (name, cron, interval, fixed_delay, run_at, {}) VALUES ('{}', {}, {})",
                  kPolicy, name, schedule, random_policy()),
              fmt::format("UPDATE tasks SET (cron, interval, fixed_delay, run_at) = ({}) WHERE name = '{}'",
                          schedule, name),
              fmt::format("UPDATE tasks SET ({}) = ({}) WHERE name = '{}'", kPolicy, random_policy(),
                          pick({name, "steady-10"})),
              fmt::format("UPDATE tasks SET enabled = NOT enabled WHERE name = '{}'", name),
              fmt::format("UPDATE OR IGNORE tasks SET id = {} WHERE name = '{}'", 1 + (random_() % 8),
                          pick({name, "steady-30"})),
              fmt::format("INSERT INTO tasks (name, run_at, {}) VALUES ('shot-{}', {}, {})", kPolicy,
                          ++shots_, clock_.now().time_since_epoch().count() + 3000, random_policy())}));
  }

  void end_some_jobs(unsigned percent) {
    for (Node& node : nodes_) {
      for (const auto& [run, process] : std::map(node.runner.alive)) {
        if (process.asked_to_stop || chance(percent)) node.runner.end(run, !calm_ && chance(40) ? 1 : 0);
      }
    }
  }

  void random_event() {
    const auto roll = random_() % 100;
    if (roll < 20) {
      random_edit();
    } else if (roll < 45) {
      end_some_jobs(50);
    } else if (roll < 48) {
      crash(nodes_[random_() % 2]);
    } else if (roll < 50) {
      clock_.step(Duration{random_() % 400'000} - 200s);
    } else {
      clock_.advance(Duration{1 + (random_() % 6000)});
    }
  }

  /// Freezes the schedules where they are, and lets everything finish.
  void calm_down() {
    calm_ = true;
    clock_.advance(1h);
    sql("UPDATE tasks SET missed = 'once', command = NULL");
    for (int round = 0; round < 10; ++round) {
      end_some_jobs(100);
      clock_.advance(10s);
      for (Node& node : nodes_) step(node);
    }
    for (const Node& node : nodes_) races_lost_ += node.store->lost;
  }

  void check_start(const Node& node, const Job& job) {
    const Task& task = *job.task;
    const std::string what =
        fmt::format("{} at {}, attempt {}", task.name, format_time(job.scheduled_at), job.attempt);
    if (!starts_.insert(what).second) broken_.push_back("started twice: " + what);
    if (node.runner.alive.size() >= kMaxRunning) broken_.push_back("over max_running: " + what);
    for (const auto* jobs : std::array<const decltype(ghosts_)*, 3>{&nodes_[0].runner.alive,
                                                                    &nodes_[1].runner.alive, &ghosts_}) {
      for (const auto& [run, other] : *jobs) {
        const Task& others = *other.job.task;
        if (!task.policy.mutex.empty() && others.policy.mutex == task.policy.mutex)
          broken_.push_back("mutex shared: " + what);
        if (others.name == task.name && task.policy.overlap != Overlap::allow)
          broken_.push_back("overlap: " + what);
      }
    }
  }

  void check_records() {
    const SqlClient state(files_.state);
    const auto expect = [&](const std::string& query, std::int64_t expected) {
      const std::string found = state(query).front();
      if (found != std::to_string(expected))
        broken_.push_back(fmt::format("{} gave {}, not {}", query, found, expected));
    };
    const Duration elapsed = clock_.now() - began_;
    expect("SELECT sum(slots) FROM runs WHERE attempt = 1 AND task = 'steady-10'", elapsed / 10s);
    expect("SELECT sum(slots) FROM runs WHERE attempt = 1 AND task = 'steady-30'", elapsed / 30s);
    expect(
        "SELECT count(*) FROM runs WHERE attempt = 1 AND task GLOB 'shot-*'",
        std::stoll(SqlClient(files_.tasks)("SELECT count(*) FROM tasks WHERE name GLOB 'shot-*'").front()));
    expect("SELECT count(*) FROM runs WHERE finished_at IS NULL", 0);
    const Rows started = state(
        "SELECT task || ' at ' || scheduled_at || ', attempt ' || attempt FROM runs WHERE started_at NOT "
        "NULL");
    std::set<std::string> recorded;
    for (const std::string& attempt : started) {
      if (!recorded.insert(attempt).second) broken_.push_back("on record twice: " + attempt);
    }

    if (!std::ranges::includes(recorded, starts_)) broken_.emplace_back("a job started with no record");
  }

  std::mt19937 random_;
  Fault fault_;
  TempFolder folder_;
  DatabaseFiles files_{folder_ / "tasks.db"};
  ManualClock clock_;
  Instant began_ = clock_.now();
  std::array<Node, 2> nodes_;
  std::map<RunId, FakeRunner::Process> ghosts_;
  std::set<std::string> starts_;
  Rows broken_;
  std::size_t races_lost_ = 0;
  int shots_ = 0;
  bool calm_ = false;
};

unsigned number_from(const char* variable, unsigned otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : static_cast<unsigned>(std::stoul(text));
}

TEST(Simulation, KeepsEveryPromise) {
  const unsigned first = number_from("TICKD_TEST_SEED", 1);
  const unsigned count = number_from("TICKD_TEST_SEEDS", std::getenv("TICKD_TEST_SEED") == nullptr ? 12 : 1);
  for (unsigned seed = first; seed < first + count; ++seed) {
    SCOPED_TRACE(fmt::format("TICKD_TEST_SEED={}", seed));
    Simulation simulation(seed);
    EXPECT_THAT(simulation.run(), IsEmpty());
    EXPECT_GT(simulation.jobs_started(), 10U);
    EXPECT_GT(simulation.races_lost(), 0U);
  }
}

TEST(Simulation, CatchesAStoreThatIgnoresVersions) {
  EXPECT_THAT(Simulation(1, Fault::versions_ignored).run(), Contains(HasSubstr("started twice")));
}

TEST(Simulation, CatchesARunnerThatOverlooksSurvivors) {
  EXPECT_THAT(Simulation(1, Fault::survivors_ignored).run(), Contains(HasSubstr("overlap")));
}

}  // namespace
}  // namespace tickd::test
