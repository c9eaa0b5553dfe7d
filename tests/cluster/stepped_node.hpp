#pragma once

#include "engine/fakes.hpp"
#include "support/common.hpp"

namespace tickd::test {

/// The real engine on a real Store, stepped by hand.
struct SteppedNode {
  void start(std::unique_ptr<Store> real, const Clock& clock, const EngineOptions& options) {
    store = std::make_unique<HookedStore>(std::move(real));
    engine = std::make_unique<Engine>(EngineParts{clock, *store, runner, observer}, options);
    step();
  }

  void crash() {
    engine.reset();
    store.reset();
    runner.engine_died();
  }

  /// Until nothing more is due.
  void step() const {
    for (int steps = 0; engine && (steps == 0 || engine->time_until_step() == 0ns); ++steps) {
      if (steps == 10'000) throw Error("the engine never comes to rest");
      engine->step();
    }
  }

  void end_jobs(int exit_code = 0) {
    for (const auto& [run, process] : std::map(runner.alive)) runner.end(run, exit_code);
    step();
  }

  FakeRunner runner;
  RecordingObserver observer;
  std::unique_ptr<HookedStore> store;
  std::unique_ptr<Engine> engine;
};

/// So that a loaded machine cannot cost a test its lease.
inline constexpr Duration kLongLease = 1h;

}  // namespace tickd::test
