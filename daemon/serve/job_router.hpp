#pragma once

#include <unordered_map>

#include "tickd/engine/runner.hpp"

namespace tickd {

/// Gives each job to the Runner for its action.
class JobRouter final : public Runner, private JobListener {
 public:
  JobRouter(Runner& processes, Runner& http) : processes_(processes), http_(http) {}

  void start(Job job, JobListener& listener) override {
    Runner& runner = std::holds_alternative<HttpCall>(job.task->action) ? http_ : processes_;
    routes_[job.run] = {.runner = &runner, .listener = &listener};
    runner.start(std::move(job), *this);
  }

  /// Only a process can outlive a daemon, whatever the row says now.
  bool adopt(const Job& job, std::string_view process, JobListener& listener) override {
    if (!processes_.adopt(job, process, *this)) return false;
    routes_[job.run] = {.runner = &processes_, .listener = &listener};
    return true;
  }

  std::optional<std::string> identify(RunId run) override { return routes_.at(run).runner->identify(run); }
  Output output_so_far(RunId run) override { return routes_.at(run).runner->output_so_far(run); }
  void stop(RunId run) override { routes_.at(run).runner->stop(run); }

 private:
  struct Route {
    Runner* runner = nullptr;
    JobListener* listener = nullptr;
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
