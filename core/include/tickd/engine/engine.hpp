#pragma once

#include <memory>

#include "tickd/engine/observer.hpp"
#include "tickd/engine/registry.hpp"
#include "tickd/engine/runner.hpp"
#include "tickd/engine/store.hpp"

namespace tickd {

struct EngineOptions {
  std::size_t max_running = 256;
  Host host;
  Retention retention;
  /// Owns the runs that this engine starts. Its successor after a restart must have the same name.
  std::string node;
  /// Differs after each boot, for `@reboot`.
  std::uint64_t boot = 0;
};

/// What an engine works with. All must outlive it.
struct EngineParts {
  const Clock& clock;
  Store& store;
  Runner& runner;
  Observer& observer;
};

/// Runs the tasks in a Store. It has no thread: one thread calls `step` when `time_until_step` says so, and
/// whenever the tasks may have been edited.
class Engine {
 public:
  Engine(EngineParts parts, EngineOptions options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Reads, decides, commits one batch, then acts on it. A failing Store is reported and tried again later,
  /// but for StoreDamaged before the tasks are loaded, which is thrown.
  void step();

  /// Never more than a second, so that a step of the wall clock is noticed. News from the Runner shortens it.
  [[nodiscard]] Nanos time_until_step() const;

  /// From now on nothing is claimed or started; jobs that end are still recorded.
  void stop_scheduling();

  /// While this is on, tasks that make HTTP calls are left for later, so that those under way can end.
  void hold_back_calls(bool hold);

  /// Ends every job, as `interrupted`.
  void interrupt_jobs();

  [[nodiscard]] std::size_t running_jobs() const;

  /// True if no job is running, and nothing is left to store.
  [[nodiscard]] bool is_settled() const;

  /// True if all is stored, and the only jobs left are simply running: another engine could go on from here.
  [[nodiscard]] bool can_hand_over() const;
  [[nodiscard]] bool is_stopping_a_job() const;

  /// True once the tasks are loaded.
  [[nodiscard]] bool is_ready() const;

  /// True from an error of the Store's until it works again.
  [[nodiscard]] bool is_failing() const;

  /// Has a timer for each task with a slot or retry ahead.
  [[nodiscard]] const Registry& registry() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tickd
