// The limits that the docs state, under a memory cap; and what ten times the size costs.

#include <cstring>

#include <sys/resource.h>

#include "torture/torture.hpp"

namespace tickd::test {
namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = kKiB * kKiB;

/// A launcher. Threads' stacks count, and there are more with more cores. A sanitizer reserves terabytes, so
/// it gets no cap.
std::string capped(std::size_t mebibytes = 128) {
  const std::size_t stacks = std::size_t{8} * std::thread::hardware_concurrency();
  return kSanitized ? "exec" : fmt::format("exec prlimit --data={}", (mebibytes + stacks) * kMiB);
}

class SizeLimits : public TortureTest {
 protected:
  void expect_refusal(const std::string& command, const std::string& cause) const {
    const auto began = std::chrono::steady_clock::now();
    const Result result = run(command);
    const auto took = std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - began);
    EXPECT_EQ(result.status, 1) << command;
    EXPECT_THAT(result.out + result.err, HasSubstr(cause)) << command;
    report(fmt::format("{} ms to refuse: {}", took.count(), command));
  }

  [[nodiscard]] int post(const std::string& body) const {
    return ask("POST /api/tasks?dry_run=1", fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
  }
};

TEST_F(SizeLimits, TheCapStopsAProgramThatOutgrowsIt) {
  if (kSanitized) GTEST_SKIP() << "there is no cap";
  expect_refusal(capped() + " dd if=/dev/null of=/dev/null bs=16G", "memory exhausted");
}

struct ColumnLimit {
  const char* column;
  std::size_t bytes;
  const char* start = "x";  ///< Spaces make up the size, between this and `end`.
  const char* end = "x";
};

constexpr auto kColumnLimits = std::to_array<ColumnLimit>({
    {"input", 16 * kMiB},
    {"description", kMiB},
    {"argv", kMiB, R"(["true")", "]"},
    {"env", kMiB, "{", "}"},
    {"command", 128 * kKiB - 1},
    {"headers", 64 * kKiB, "{", "}"},
    {"url", 16 * kKiB, "http://127.0.0.1/", ""},
    {"cron", 4 * kKiB, "0 0 30", "2 *"},
    {"source", 4 * kKiB},
    {"workdir", 4 * kKiB},
    {"name", kKiB},
    {"tags", kKiB},
    {"mutex", kKiB},
    {"timeout", kKiB, "1h", "1m"},
});

TEST_F(SizeLimits, AColumnTakesItsSizeAndNoMore) {
  serve("", capped(256));
  for (const auto& [column, bytes, start, end] : kColumnLimits) {
    for (const std::size_t size : {bytes, bytes + 1}) {
      const std::size_t spaces = size - std::strlen(start) - std::strlen(end);
      sql(
          fmt::format("BEGIN; INSERT INTO tasks (cron) VALUES ('@manual'); "
                      "UPDATE tasks SET {} = '{}' || printf('%*s', {}, '') || '{}' WHERE id = "
                      "last_insert_rowid(); COMMIT",
                      column, start, spaces, end));
    }
    ASSERT_TRUE(logs(fmt::format("{}: {} bytes is over the limit of {}", column, bytes + 1, bytes)))
        << column;
  }
  EXPECT_EQ(occurrences(log(), "over the limit"), kColumnLimits.size());
  add_now("echo the others go on");
  EXPECT_EQ(output(), "the others go on\n");
}

TEST_F(SizeLimits, NestingAndLongItemsStopOnlyTheirRows) {
  add("name, cron, argv", "'nested', '@manual', printf('%.*c%.*c', 500000, '[', 500000, ']')");
  add("name, cron, env", R"('deep', '@manual', replace(printf('%.*c', 200000, 'x'), 'x', '{"a":') || '1}')");
  add("name, cron, argv", R"('argument', '@manual', printf('["%.*c"]', 131072, 'x'))");
  add("name, cron, env", R"('variable', '@manual', printf('{"A": "%.*c"}', 131072, 'x'))");
  serve("", capped());
  for (const char* refusal : {"(nested): argv:", "(deep): env:", "(argument): argv:", "(variable): env:"})
    ASSERT_TRUE(logs(refusal)) << refusal;
  add_now("echo the others go on");
  EXPECT_EQ(output(), "the others go on\n");
}

TEST_F(SizeLimits, OfAChain) {
  if (kSanitized) GTEST_SKIP() << "each step walks the whole chain, which is slow unless optimised";
  add("name, cron", "'step0', '@manual'");
  sql(with_numbers(1001) +
      "INSERT INTO tasks (name, after_task) SELECT 'step' || i, 'step' || (i - 1) FROM n");
  expect_refusal(capped() + " tickd check", "over 1000 steps");
  sql("DELETE FROM tasks WHERE name = 'step1001'");
  must(capped() + " tickd check");
}

TEST_F(SizeLimits, OfTheConfigFile) {
  write_file(folder / "full.json", "{}" + std::string(kMiB - 2, ' '));
  must(capped() + " tickd list --config full.json");
  expect_refusal("yes ' ' | " + capped() + " tickd list --config /dev/stdin", "over the limit of 1 MiB");
  write_file(folder / "deep.json", R"({"db": )" + std::string(kMiB / 2, '['));
  expect_refusal(capped() + " tickd list --config deep.json", "deep.json");
}

TEST_F(SizeLimits, OfCrontabsAndTaskFiles) {
  // It is read up to the limit, into a string that doubles.
  expect_refusal("yes '#' | " + capped(900) + " tickd import -", "over the limit of 256 MiB");
  if (is_long_form())
    expect_refusal("yes ' ' | " + capped(900) + " tickd apply -", "over the limit of 256 MiB");
  expect_refusal("truncate -s 257M huge.json && " + capped() + " tickd apply huge.json",
                 "over the limit of 256 MiB");
  expect_refusal(R"(echo "[{\"env\": {$(seq -f '"V%.0f":1' -s, 1001)}}]" | tickd apply -)", "over 1000 keys");
  write_file(folder / "deep.json",
             R"([{"name": "a", "cron": "@manual", "input": )" + std::string(8 * kMiB, '['));
  expect_refusal(capped() + " tickd apply deep.json", "64");
}

TEST_F(SizeLimits, OfWebRequests) {
  serve_with_api("", capped());
  const std::string task = R"({"name": "a", "cron": "@manual"})";
  EXPECT_EQ(post(task + std::string(kMiB - task.size(), ' ')) / 100, 2);
  // No body follows these, so the answer cannot have waited for one.
  EXPECT_EQ(ask("POST /api/tasks", fmt::format("Content-Length: {}\r\n\r\n", kMiB + 1)), 413);
  EXPECT_EQ(ask("POST /api/tasks", "Transfer-Encoding: chunked\r\n\r\nffffffffff\r\n"), 413);
  EXPECT_EQ(ask("GET /api/tasks", "X: " + std::string(15 * kKiB, 'x') + "\r\n\r\n"), 200);
  EXPECT_EQ(ask("GET /api/tasks", "X: " + std::string(17 * kKiB, 'x') + "\r\n\r\n"), 431);
  EXPECT_EQ(post(R"({"input": )" + std::string(500'000, '[') + std::string(500'000, ']') + "}"), 400);
  EXPECT_EQ(ask("GET /healthz"), 200);
}

TEST_F(SizeLimits, OfAnEndlessResponse) {
  const HttpServer server([](Peer& peer, const std::string& /*request*/) {
    const std::string block(64 * kKiB, 'x');
    for (bool is_read = peer.write("HTTP/1.1 200 OK\r\n\r\n"); is_read;) is_read = peer.write(block);
    return false;
  });
  serve("", capped() + " env no_proxy=127.0.0.1");
  add("run_at, url", fmt::format("'2020-01-01', '{}'", server.url()));
  EXPECT_TRUE(has_runs("status = 'succeeded'"));
}

/// Shell commands, in which $N is the size.
struct Workload {
  const char* name;
  int size;
  const char* prepare;
  const char* measured;
};

constexpr const char* kCrontab = "seq $N | sed 's|.*|0 0 29 2 * ./job&|' >in";
constexpr const char* kTaskFile =
    R"({ echo [; seq $N | sed 's/.*/{"name": "t&", "cron": "0 0 29 2 *"},/'; echo '{"name": "a", "cron": "@manual"}]'; } >in.json)";
constexpr const char* kTable = "seq $N | sed 's|.*|0 0 29 2 * ./job&|' | tickd import -";
constexpr const char* kApply = "tickd apply in.json";

constexpr auto kWorkloads = std::to_array<Workload>({
    {"crontab lines", 10'000, kCrontab, "tickd import in"},
    {"identical crontab lines", 10'000, "yes '0 0 29 2 * true' | head -$N >in", "tickd import in"},
    {"entries of a task file", 10'000, kTaskFile, kApply},
    {"rows listed", 10'000, kTable, "tickd list"},
    {"rows checked", 10'000, kTable, "tickd check"},
    {"rows exported", 10'000, kTable, "tickd export"},
    {"rows served", 10'000, kTable,
     "mkfifo pipe; tickd serve 2>pipe & { grep -q 'tickd ready'; kill $!; cat; } <pipe; wait $!"},
    {"steps of a chain", 99,
     R"({ echo [; seq $N | awk '{ printf "{\"name\": \"t%d\", \"after_task\": \"t%d\"},", $1, $1 - 1 }'
          echo '{"name": "t0", "cron": "@manual"}]'; } >in.json)",
     kApply},
    {"bytes of input", 1'600'000,
     R"(printf '[{"name": "a", "cron": "@manual", "input": "%*s"}]' $N x >in.json)", kApply},
    {"arguments", 10'000,
     R"(echo "[{\"name\": \"a\", \"cron\": \"@manual\", \"argv\": [$(seq -f '"%.0f"' -s, $N)]}]" >in.json)",
     kApply},
    {"variables", 100,
     R"(echo "[{\"name\": \"a\", \"cron\": \"@manual\", \"env\": {$(seq -f '"V%.0f":"x"' -s, $N)}}]" >in.json)",
     kApply},
});

class Growth : public TortureTest {
 protected:
  /// Processor time, which other work on the machine disturbs least. The best of a few tries.
  [[nodiscard]] double milliseconds_for(const Workload& workload, int size) const {
    double best = std::numeric_limits<double>::max();
    for (int tries = quick_or_long(1, 3); tries > 0; --tries) {
      must(fmt::format("rm -f tasks.* pipe && tickd init && N={} && {}", size, workload.prepare));
      const double before = children_milliseconds();
      must(workload.measured);
      best = std::min(best, children_milliseconds() - before);
    }
    return best;
  }

 private:
  static double children_milliseconds() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1'000'000 +
                               usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) /
           1000;
  }
};

// The quick form only keeps the workloads working.
TEST_F(Growth, AtTenTimesTheSizeIsMeasured) {
  for (const Workload& workload : kWorkloads) {
    const double least = milliseconds_for(workload, 1);
    if (!is_long_form()) continue;
    const double usual = milliseconds_for(workload, workload.size);
    const double tenfold = milliseconds_for(workload, 10 * workload.size);
    report(fmt::format("{}: {:.1f} ms for 1, {:.1f} ms for {}, {:.1f} ms for ten times that: {:.1f}x",
                       workload.name, least, usual, workload.size, tenfold,
                       (tenfold - least) / (usual - least)));
  }
}

}  // namespace
}  // namespace tickd::test
