// Kills, power cuts, a failing disk and scarce resources, judged by what the jobs themselves wrote.

#include <algorithm>
#include <map>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "torture/torture.hpp"

namespace tickd::test {
namespace {

namespace fs = std::filesystem;
using testing::AnyOf;
using testing::StartsWith;

constexpr const char* kWitness = R"('echo "$TICKD_TASK $TICKD_SCHEDULED_AT $TICKD_ATTEMPT" >>witness')";
constexpr const char* kAsWitnessed = "task || ' ' || scheduled_at || ' ' || attempt";
constexpr const char* kKeepAllRuns = "--history-runs 1000000 --max-running 4";

/// A task whose schedule no edit changes, so that each of its slots must be on record.
struct SteadyTask {
  const char* name;
  int period_ms;
  const char* overlap;
  const char* missed;
};

constexpr std::array<SteadyTask, 4> kSteadyTasks{{{"skips", 30, "skip", "once"},
                                                  {"queues", 100, "queue", "all"},
                                                  {"allows", 50, "allow", "skip"},
                                                  {"replaces", 70, "replace", "once"}}};

/// A load of jobs that each write a line to the file `witness`, and the audit of those lines.
class Witnessed : public TortureTest {
 protected:
  void start_load() {
    first_slot_ = format_time(current_instant());
    for (const SteadyTask& task : kSteadyTasks) put(task);
    add("name, after_task, command", std::string("'follower', 'skips', ") + kWitness);
    add_one_shot();
    serve(kKeepAllRuns);
    ASSERT_TRUE(has_runs("task = 'once1' AND status = 'succeeded'"));
    stop_daemon();
  }

  void add_one_shot() {
    add("name, run_at, retries, retry_delay, mutex, command",
        fmt::format("'once{}', '2020-01-01', 99, '1ms', nullif({}, 0), {}", ++one_shots_, below(3),
                    kWitness));
  }

  void edit_at_random() {
    switch (below(8)) {
      case 0: put(kSteadyTasks.at(static_cast<std::size_t>(below(kSteadyTasks.size())))); break;
      case 1: sql("UPDATE tasks SET description = random() WHERE run_at IS NULL OR id % 50 = 0"); break;
      case 2: put_churn(); break;
      case 3: sql("UPDATE tasks SET enabled = NOT enabled WHERE name = 'churn'"); break;
      case 4: sql("DELETE FROM tasks WHERE name = 'churn'"); break;
      case 5: sql("INSERT INTO tickd_pauses (task) VALUES ('allows')"); break;
      case 6: sql("DELETE FROM tickd_pauses"); break;
      default: add_one_shot();
    }
  }

  void edit_for_a_moment() {
    for (int edits = below(4); edits >= 0; --edits) {
      edit_at_random();
      std::this_thread::sleep_for(std::chrono::microseconds{below(40'000)});
    }
  }

  /// Waits for a job that is added now to succeed.
  [[nodiscard]] bool runs_jobs() {
    add_one_shot();
    return has_runs(fmt::format("task = 'once{}' AND status = 'succeeded'", one_shots_));
  }

  /// Has a daemon that is serving catch up, then ends the load.
  void finish_load() {
    sql("DELETE FROM tickd_pauses");
    const std::string now = format_time(current_instant());
    for (const SteadyTask& task : kSteadyTasks)
      ASSERT_TRUE(has_runs(fmt::format("task = '{}' AND scheduled_at > '{}'", task.name, now))) << task.name;
    sql("UPDATE tasks SET enabled = 0 WHERE interval NOT NULL");
    ASSERT_TRUE(runs_jobs());
    ASSERT_TRUE(eventually([&] { return count_runs("finished_at IS NULL") == 0; }, 90s));
    stop_daemon();
  }

  /// Each promise that was broken.
  [[nodiscard]] Rows audit() const {
    Rows faults;
    const auto note = [&](const std::string& fault, const Rows& cases) {
      for (const std::string& each : cases) faults.push_back(fault + ": " + each);
    };
    Rows seen = lines_of(file("witness"));
    std::ranges::sort(seen);
    Rows distinct;
    std::ranges::unique_copy(seen, std::back_inserter(distinct));
    note("started twice", without(seen, distinct));
    note("started with no record", without(distinct, attempts("started_at NOT NULL")));
    note("succeeded without running", without(attempts("status = 'succeeded'"), distinct));
    for (const SteadyTask& task : kSteadyTasks) note("slot lost or counted twice", breaks_in_slots(task));
    note("one-shot did not succeed once", one_shots_amiss());
    note("chain step lost or repeated", chain_steps_amiss());
    note("damaged", without(state("PRAGMA integrity_check"), {"ok"}));
    return faults;
  }

  void expect_every_promise_kept(const std::string& ordeal) {
    ASSERT_NO_FATAL_FAILURE(finish_load());
    EXPECT_THAT(audit(), IsEmpty());
    report(fmt::format("{}; {} slots, {} jobs witnessed, {} runs interrupted", ordeal,
                       state("SELECT sum(slots) FROM runs WHERE attempt = 1").front(),
                       occurrences(file("witness"), "\n"), count_runs("status = 'interrupted'")));
  }

 private:
  void put(const SteadyTask& task) const {
    sql(
        fmt::format("INSERT OR REPLACE INTO tasks (name, interval, start_at, overlap, missed, command) "
                    "VALUES ('{}', '{}ms', '{}', '{}', '{}', {})",
                    task.name, task.period_ms, first_slot_, task.overlap, task.missed, kWitness));
  }

  void put_churn() {
    sql(
        fmt::format("INSERT OR REPLACE INTO tasks (name, interval, start_at, command) "
                    "VALUES ('churn', '{}0ms', '{}', {})",
                    2 + below(3), first_slot_, kWitness));
  }

  static Rows without(const Rows& sorted, const Rows& sorted_others) {
    Rows rest;
    std::ranges::set_difference(sorted, sorted_others, std::back_inserter(rest));
    return rest;
  }

  [[nodiscard]] Rows attempts(const std::string& condition) const {
    return state(fmt::format("SELECT {} FROM runs WHERE {} ORDER BY 1", kAsWitnessed, condition));
  }

  /// From the first slot on, each row must begin where the one before it ends.
  [[nodiscard]] Rows breaks_in_slots(const SteadyTask& task) const {
    return state(fmt::format(R"(
        WITH row AS (SELECT *, round((julianday(scheduled_at) - julianday('{}')) * 86400000) / {} AS slot
                     FROM runs WHERE task = '{}' AND attempt = 1)
        SELECT task, scheduled_at, status
        FROM (SELECT *, lag(slot + slots, 1, 0) OVER (ORDER BY slot) AS expected FROM row)
        WHERE slot != expected)",
                             first_slot_, task.period_ms, task.name));
  }

  [[nodiscard]] Rows one_shots_amiss() const {
    return state(with_numbers(one_shots_) + R"(
        SELECT 'once' || i FROM n EXCEPT
        SELECT task FROM runs WHERE status = 'succeeded' GROUP BY task HAVING count(*) = 1)");
  }

  [[nodiscard]] Rows chain_steps_amiss() const {
    return state(R"(
        SELECT scheduled_at FROM runs WHERE task = 'skips' AND status = 'succeeded' EXCEPT
        SELECT scheduled_at FROM runs WHERE task = 'follower' GROUP BY 1 HAVING count(*) = 1)");
  }

  std::string first_slot_;
  int one_shots_ = 0;
};

using Kills = Witnessed;

TEST_F(Kills, UnderLoadAndEditsLoseAndRepeatNothing) {
  start_load();
  const int rounds = quick_or_long(20, 1000);
  for (int round = 0; round < rounds; ++round) {
    fs::remove(folder / "log");
    if (round % 4 == 0) {  // While it starts and recovers.
      launch(fmt::format("exec tickd serve {} 2>>log", kKeepAllRuns));
      std::this_thread::sleep_for(std::chrono::microseconds{below(20'000)});
    } else {
      serve(kKeepAllRuns);
      edit_for_a_moment();
    }
    ASSERT_TRUE(daemon.value().is_running());
    kill_daemon();
    if (below(4) == 0) edit_at_random();
  }
  serve(kKeepAllRuns);
  expect_every_promise_kept(fmt::format("{} kills", rounds));
}

using Audit = Witnessed;

TEST_F(Audit, CatchesEachBrokenPromise) {
  start_load();
  serve(kKeepAllRuns);
  ASSERT_TRUE(has_runs("task = 'follower' AND status = 'succeeded'"));
  expect_every_promise_kept("no fault");
  const auto expect_caught = [&](const std::string& misdeed, const std::string& fault) {
    EXPECT_THAT(audit(), Not(Contains(StartsWith(fault))));
    must(misdeed);
    EXPECT_THAT(audit(), Contains(StartsWith(fault)));
  };
  const auto forget = [](const std::string& condition) {
    return fmt::format(
        R"(sqlite3 tasks.state.db "DELETE FROM run WHERE id = (SELECT min(id) FROM runs WHERE {});")",
        condition);
  };
  expect_caught("tail -1 witness >line; cat line >>witness", "started twice");
  expect_caught("echo stranger >>witness", "started with no record");
  expect_caught("sed -i '/^once1 /d' witness", "succeeded without running");
  expect_caught(forget("task = 'allows'"), "slot lost");
  expect_caught(forget("task = 'once1' AND status = 'succeeded'"), "one-shot");
  expect_caught(forget("task = 'follower' AND status = 'succeeded'"), "chain step");
  expect_caught(
      "sqlite3 tasks.state.db '.dbconfig defensive off' 'PRAGMA writable_schema = ON' "
      "\"UPDATE sqlite_master SET sql = replace(sql, 'BETWEEN 3', 'BETWEEN 0')\"",
      "damaged");
}

/// Runs tickd on faulty_disk.cpp.
class FaultyDisk : public Witnessed {
 protected:
  static constexpr const char* kPreloaded =
      "exec env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=" FAULTY_DISK_LIBRARY;
  static constexpr int kAll = 1'000'000'000;

  void plan_fault(const std::string& kind, int first, int count) const {
    write_file(folder / "disk.fault.new", fmt::format("{} {} {}", kind, first, count));
    fs::rename(folder / "disk.fault.new", folder / "disk.fault");
  }
  void mend_disk() const { fs::remove(folder / "disk.fault"); }
  [[nodiscard]] std::size_t hits() const { return file("disk.hits").size(); }

  void take_as_synced(const std::string& database) const {
    for (const char* suffix : kSuffixes)
      write_file(folder / (database + suffix + ".synced"), file(database + suffix));
  }

  /// Drops all that was written since the last sync; or, if `tears`, a random half of its sectors.
  void cut_power(const std::string& database, bool tears) {
    for (const char* suffix : kSuffixes) {
      const std::string name = database + suffix;
      if (!fs::exists(folder / name)) continue;
      const std::string written = file(name);
      const std::string left = tears ? torn(file(name + ".synced"), written) : file(name + ".synced");
      cuts_with_loss_ += left != written ? 1 : 0;
      write_file(folder / name, left);
    }
    fs::remove(folder / (database + "-shm"));
    take_as_synced(database);
  }

  [[nodiscard]] int cuts_with_loss() const { return cuts_with_loss_; }

 private:
  static constexpr std::array kSuffixes{"", "-wal", "-journal"};

  std::string torn(std::string synced, const std::string& written) {
    constexpr std::size_t kSector = 512;
    if (below(2) == 0) synced.resize(written.size());
    for (std::size_t at = 0; at < std::min(synced.size(), written.size()); at += kSector) {
      const std::size_t size = std::min({kSector, synced.size() - at, written.size() - at});
      if (synced.compare(at, size, written, at, size) != 0 && below(2) == 0)
        synced.replace(at, size, written, at, size);
    }
    return synced;
  }

  int cuts_with_loss_ = 0;
};

using PowerCuts = FaultyDisk;

TEST_F(PowerCuts, UnderLoadAndEditsLoseAndRepeatNothing) {
  start_load();
  take_as_synced("tasks.state.db");
  const int rounds = quick_or_long(12, 500);
  for (int round = 0; round < rounds; ++round) {
    fs::remove(folder / "log");
    serve(kKeepAllRuns, kPreloaded);
    edit_for_a_moment();
    if (round % 2 == 0) {  // In the middle of a commit, which a random moment seldom is.
      plan_fault("crash", 1 + below(40), 1);
      ASSERT_EQ(daemon.value().wait(), 128 + SIGKILL);
      mend_disk();
    }
    kill_daemon();
    cut_power("tasks.state.db", below(2) == 0);
  }
  serve(kKeepAllRuns);
  EXPECT_GT(cuts_with_loss(), 0);
  expect_every_promise_kept(
      fmt::format("{} power cuts, {} files that lost writes", rounds, cuts_with_loss()));
}

TEST_F(PowerCuts, RepeatASlotIfTheDiskOnlyPretendsToSync) {
  start_load();
  take_as_synced("tasks.state.db");
  plan_fault("lie", 1, kAll);
  serve(kKeepAllRuns, kPreloaded);
  ASSERT_TRUE(runs_jobs());
  kill_daemon();
  cut_power("tasks.state.db", false);
  serve(kKeepAllRuns);
  finish_load();
  EXPECT_THAT(audit(), Contains(StartsWith("started twice: once2")));
}

TEST_F(FaultyDisk, PassingErrorsLoseAndRepeatNothing) {
  start_load();
  serve(kKeepAllRuns, kPreloaded);
  constexpr std::array kKinds{"full", "write", "sync", "read"};
  const int rounds = quick_or_long(8, 400);
  for (int round = 0; round < rounds; ++round) {
    const std::size_t before = hits();
    plan_fault(kKinds.at(static_cast<std::size_t>(round) % kKinds.size()), 1 + below(6), 1 + below(3));
    ASSERT_TRUE(eventually([&] {
      edit_for_a_moment();
      return hits() > before;
    }));
    mend_disk();
    ASSERT_TRUE(daemon.value().is_running());
    if (below(4) != 0) continue;
    kill_daemon();  // A commit that failed may yet be found whole in the -wal.
    serve(kKeepAllRuns, kPreloaded);
  }
  expect_every_promise_kept(fmt::format("{} spells of errors, {} failed operations", rounds, hits()));
}

TEST_F(FaultyDisk, NothingStartsUntilALastingErrorClears) {
  start_load();
  serve(kKeepAllRuns, kPreloaded);
  for (const char* kind : {"full", "write", "sync"}) {
    const std::size_t complaints = occurrences(log(), "nothing starts until this clears");
    plan_fault(kind, 1, kAll);
    ASSERT_TRUE(logs("nothing starts until this clears", complaints + 1)) << kind;
    add("name, run_at, command", fmt::format("'held-{}', '2020-01-01', {}", kind, kWitness));
    const std::size_t before = hits();
    ASSERT_TRUE(eventually([&] { return hits() > before + 2; }));
    EXPECT_THAT(file("witness"), Not(HasSubstr(std::string("held-") + kind)));
    mend_disk();
    ASSERT_TRUE(has_runs(fmt::format("task = 'held-{}' AND status = 'succeeded'", kind)));
  }
  expect_every_promise_kept("3 lasting errors");
}

class FirstMigration : public FaultyDisk {
 protected:
  /// Has the fault strike each operation of `tickd init` in turn; the quick form, some of them.
  void interrupt_each(const std::string& kind, const std::function<void(const Result&)>& afterwards) {
    const std::string expected = schemas();
    int interruptions = 0;
    for (int operation = 1; !HasFailure(); operation += quick_or_long(1 + below(40), 1)) {
      SCOPED_TRACE(fmt::format("{} at operation {}", kind, operation));
      must("rm -f tasks.* disk.hits");
      plan_fault(kind, operation, kAll);
      const Result result = run(std::string(kPreloaded) + " tickd init");
      if (hits() == 0) break;
      ++interruptions;
      afterwards(result);
      must("tickd init");
      EXPECT_EQ(schemas(), expected);
      expect_a_job_to_run();
    }
    EXPECT_GT(interruptions, 0);
    report(fmt::format("{}: {} interruptions", kind, interruptions));
  }

 private:
  [[nodiscard]] std::string schemas() const {
    constexpr const char* kDescribe = "SELECT sql FROM sqlite_master ORDER BY name; PRAGMA integrity_check";
    return fmt::format("{} {}", fmt::join(SqlClient(folder / "tasks.db")(kDescribe), "\n"),
                       fmt::join(state(kDescribe), "\n"));
  }

  /// It would be `missed` if the two files had not been paired.
  void expect_a_job_to_run() {
    add("run_at", "'2020-01-01'");
    serve();
    EXPECT_TRUE(has_runs("status = 'succeeded'"));
    stop_daemon();
  }
};

TEST_F(FirstMigration, IsFinishedAfterAKill) {
  interrupt_each("crash", [](const Result& result) { EXPECT_EQ(result.status, 128 + SIGKILL); });
}

TEST_F(FirstMigration, IsFinishedAfterAPowerCut) {
  interrupt_each("crash", [&](const Result& /*result*/) {
    for (const char* database : {"tasks.db", "tasks.state.db"}) cut_power(database, below(2) == 0);
  });
}

TEST_F(FirstMigration, IsFinishedAfterAFullDisk) {
  // Success is right when only a checkpoint fails.
  interrupt_each("full", [](const Result& result) { EXPECT_THAT(result.status, AnyOf(0, 1)) << result.err; });
}

using StateFile = Witnessed;

TEST_F(StateFile, LostAfterAKillRepeatsNoSlot) {
  start_load();

  for (const char* loss : {"rm tasks.state.db*", "rm tasks.state.db", ": >tasks.state.db"}) {
    serve(kKeepAllRuns);
    ASSERT_TRUE(runs_jobs()) << loss;
    kill_daemon();
    must(loss);
  }
  serve(kKeepAllRuns);
  finish_load();
  EXPECT_THAT(audit(), Not(Contains(StartsWith("started twice"))));
}

TEST_F(StateFile, OverwrittenOrCutShortIsRefusedAndLeftAlone) {
  start_load();
  const std::string whole = file("tasks.state.db");
  for (const std::string& damaged : {std::string(whole.size(), 'x'), whole.substr(0, whole.size() / 2)}) {
    write_file(folder / "tasks.state.db", damaged);
    for (const char* command : {"exec tickd serve", "tickd list", "tickd init"}) {
      const Result result = run(command);
      EXPECT_EQ(result.status, 1) << command;
      EXPECT_THAT(result.err, AnyOf(HasSubstr("malformed"), HasSubstr("not a database"))) << command;
    }
    EXPECT_TRUE(file("tasks.state.db") == damaged);
  }
}

TEST_F(StateFile, WithAnyPageDamagedIsRefusedAndLeftAlone) {
  constexpr std::size_t kPage = 4096;
  start_load();
  std::ignore = state("VACUUM");  // Damage to a free page is none.
  const std::string whole = file("tasks.state.db");
  for (std::size_t at = 0; at < whole.size(); at += kPage) {
    SCOPED_TRACE(at / kPage);
    must("rm -f tasks.state.db*");
    const std::string damaged = std::string(whole).replace(at, kPage, kPage, 'x');
    write_file(folder / "tasks.state.db", damaged);
    for (const char* command : {"tickd init", "exec tickd serve"})
      EXPECT_EQ(run(command).status, 1) << command;
    EXPECT_TRUE(file("tasks.state.db") == damaged);
  }
}

class Scarcity : public Witnessed {
 protected:
  /// Root has no limit on processes, so its daemon runs as nobody.
  void serve_unprivileged() {
    if (geteuid() == 0) {
      as_daemon_ = "setpriv --reuid 65534 --regid 65534 --clear-groups";
      must("cp " TICKD_FOLDER "/tickd . && chown -R 65534:65534 .");
    }
    serve(kKeepAllRuns, "exec env PATH=$PWD:$PATH " + as_daemon_);
  }

  /// Lowers a limit again and again, at last to nothing, which must fail a job with this `cause`.
  void starve(const std::string& resource, const std::string& cause) {
    const std::string prlimit =
        fmt::format("{} prlimit --pid {} --{}", as_daemon_, daemon.value().pid(), resource);
    const std::string usual = lines_of(run(prlimit + " --raw --noheadings -o SOFT").out).at(0);
    const auto limit_to = [&](const auto& most) { must(fmt::format("{}={}:", prlimit, most)); };
    const int rounds = quick_or_long(4, 200);
    for (int round = 0; round < rounds; ++round) {
      limit_to(below(30));
      edit_for_a_moment();
      limit_to(usual);
      edit_for_a_moment();
    }
    const std::string failed = fmt::format("status = 'failed' AND instr(detail, '{}')", cause);
    limit_to(0);
    EXPECT_TRUE(has_runs(failed, count_runs(failed) + 1));
    limit_to(usual);
    expect_every_promise_kept(fmt::format("{} shortages, {} runs failed", rounds, count_runs(failed)));
  }

 private:
  std::string as_daemon_;
};

TEST_F(Scarcity, OfDescriptorsFailsJobsOnRecordAndPasses) {
  if (kSanitized) GTEST_SKIP() << "the sanitizers need descriptors of their own";
  start_load();
  serve_unprivileged();
  starve("nofile", "Too many open files");
}

TEST_F(Scarcity, OfProcessesFailsJobsOnRecordAndPasses) {
  start_load();
  serve_unprivileged();
  starve("nproc", "cannot create a process");
}

}  // namespace
}  // namespace tickd::test
