#pragma once

#include <mutex>
#include <unordered_map>

#include "tickd/engine/runner.hpp"
#include "tickd/storage/durable_scheduler.hpp"
#include "tickd/timers/scheduler.hpp"

namespace tickd {

using Handlers = std::map<std::string, Handler, std::less<>>;

/// The Runner for `handler`. It belongs to the engine's thread, and calls the functions on a pool.
class HandlerRunner final : public Runner {
 public:
  /// `wake` is called from the pool when there is something to deliver.
  HandlerRunner(const Handlers& handlers, const DurableOptions& options, std::function<void()> wake);

  void start(Job job, JobListener& listener) override;
  std::optional<std::string> identify(RunId /*run*/) override { return ""; }
  Adoption adopt(const Job& /*job*/, std::string_view /*process*/, JobListener& /*listener*/) override {
    return Adoption::gone;
  }
  Output output_so_far(RunId run) override;
  void stop(RunId run) override { calls_.at(run).stop.request_stop(); }

  /// Tells the listeners what the handlers have done.
  void deliver();

 private:
  struct Running {
    Job job;
    JobListener* listener = nullptr;
    std::stop_source stop;
    // Under the mutex:
    OutputCapture output;
    bool has_news = false;
    std::optional<Outcome> outcome;
  };

  void invoke(Running& running);
  template <class Change>
  void report(Running& running, Change change);

  const Handlers& handlers_;
  std::size_t output_limit_;
  std::function<void()> wake_;
  std::unordered_map<RunId, Running> calls_;
  std::mutex mutex_;
  std::vector<RunId> news_;
  Scheduler pool_;  // Last, so that its threads end before the rest goes.
};

}  // namespace tickd
