// The time to find a cron expression's next fire, and the zone look-ups that any answer needs.
// Usage: bench_cron [BENCHMARK FLAGS]

#include "tickd/schedule/cron.hpp"

#include <fstream>
#include <vector>

#include <benchmark/benchmark.h>
#include <cctz/time_zone.h>

namespace {

constexpr const char* kZone = "America/New_York";

/// Spread over a year, at uneven times of day. The peers' drivers use the same ones.
std::vector<std::chrono::sys_seconds> instants() {
  std::vector<std::chrono::sys_seconds> result(200);
  std::chrono::seconds time{1'800'000'000};
  for (auto& instant : result) {
    instant = std::chrono::sys_seconds{time};
    time += std::chrono::seconds{157'679};
  }
  return result;
}

std::vector<tickd::Cron> expressions() {
  std::vector<tickd::Cron> result;
  std::ifstream file(CRON_EXPRESSIONS);
  for (std::string line; std::getline(file, line);) result.push_back(tickd::Cron::parse(line));
  return result;
}

void next_fire(benchmark::State& state) {
  const auto crons = expressions();
  const auto times = instants();
  const tickd::Zone zone = tickd::Zone::named(kZone);
  if (crons.empty()) {
    state.SkipWithError("cannot read " CRON_EXPRESSIONS);
    return;
  }
  while (state.KeepRunningBatch(std::ssize(crons) * std::ssize(times))) {
    for (const auto& cron : crons) {
      for (const auto time : times) benchmark::DoNotOptimize(cron.next_after(time, zone));
    }
  }
}
BENCHMARK(next_fire);

void zone_look_ups(benchmark::State& state) {
  const auto times = instants();
  cctz::time_zone zone;
  if (!cctz::load_time_zone(kZone, &zone)) {
    state.SkipWithError("cannot load the zone");
    return;
  }
  while (state.KeepRunningBatch(std::ssize(times))) {
    for (const auto time : times) benchmark::DoNotOptimize(zone.lookup(zone.lookup(time).cs));
  }
}
BENCHMARK(zone_look_ups);

}  // namespace
