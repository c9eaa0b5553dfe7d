#pragma once

#include <unordered_map>

#include "tickd/engine/runner.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Gives each job to the Runner for its action.
class JobRouter final : public Runner, private JobListener {
 public:
  JobRouter(Runner& processes, Runner& http) : processes_(processes), http_(http) {}

  void start(Job job, JobListener& listener) override {
    Runner& runner = std::holds_alternative<HttpCall>(job.task->action) ? http_ : processes_;
    routes_[job.run] = {
        .runner = &runner, .listener = &listener, .started_at = std::chrono::steady_clock::now()};
    runner.start(std::move(job), *this);
  }

  /// Only a process can outlive a daemon, whatever the row says now.
  Adoption adopt(const Job& job, std::string_view process, JobListener& listener) override {
    const Adoption adoption = processes_.adopt(job, process, *this);
    if (adoption != Adoption::gone) routes_[job.run] = {.runner = &processes_, .listener = &listener};
    return adoption;
  }

  /// When the oldest HTTP call that is under way began.
  [[nodiscard]] std::optional<SteadyTime> oldest_call() const {
    std::optional<SteadyTime> oldest;
    for (const auto& [run, route] : routes_) {
      if (route.runner != &processes_) oldest = std::min(route.started_at, oldest.value_or(route.started_at));
    }
    return oldest;
  }

  std::optional<std::string> identify(RunId run) override { return routes_.at(run).runner->identify(run); }
  Output output_so_far(RunId run) override { return routes_.at(run).runner->output_so_far(run); }
  void stop(RunId run) override { routes_.at(run).runner->stop(run); }

 private:
  struct Route {
    Runner* runner = nullptr;
    JobListener* listener = nullptr;
    SteadyTime started_at;
  };

  void job_printed(RunId run) override { routes_.at(run).listener->job_printed(run); }
  void job_ended(RunId run, Outcome outcome) override {
    routes_.extract(run).mapped().listener->job_ended(run, std::move(outcome));
  }

  Runner& processes_;
  Runner& http_;
  std::unordered_map<RunId, Route> routes_;
};

}  // namespace tickd
