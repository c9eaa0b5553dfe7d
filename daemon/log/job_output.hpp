#pragma once

#include "log/log.hpp"
#include "tickd/engine/runner.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Whose output it is.
struct Speaker {
  TaskId task_id = 0;
  std::string task;
  RunId run = 0;  ///< With 0, nothing is logged.

  static Speaker of(const Job& job) {
    return {.task_id = job.task->id, .task = job.task->name, .run = std::abs(job.run)};
  }
};

/// Logs a stream line by line, up to a rate.
class OutputLogger {
 public:
  OutputLogger(Log& log, Speaker speaker);

  [[nodiscard]] const Speaker& speaker() const { return speaker_; }

  void append(std::string_view bytes);

  /// Logs an unfinished line, and how much was left out.
  void finish();

 private:
  // In bytes of log, of which a line's prefix takes about kLineCost.
  static constexpr std::int64_t kBurst = std::int64_t{512} * 1024;
  static constexpr std::int64_t kPerSecond = std::int64_t{32} * 1024;
  static constexpr std::int64_t kLineCost = 64;

  void refill();
  void log_line();
  void log_left_out();

  Log& log_;
  Speaker speaker_;
  std::string line_;
  std::int64_t allowance_ = kBurst;
  SteadyTime refilled_at_;
  std::uint64_t left_out_ = 0;
};

/// Where what a job prints goes: to the log as it comes, and to its run.
class JobOutput {
 public:
  JobOutput(Log& log, Speaker speaker, std::size_t limit)
      : logger_(log, std::move(speaker)), capture_(limit) {}
  JobOutput(Log& log, const Job& job, JobListener& listener, std::size_t limit)
      : JobOutput(log, Speaker::of(job), limit) {
    report_to(listener, job.run);
  }

  void report_to(JobListener& listener, RunId run) {
    listener_ = &listener;
    run_ = run;
  }
  void resume(const Output& earlier) { capture_.resume(earlier); }
  [[nodiscard]] const Speaker& speaker() const { return logger_.speaker(); }

  void append(std::string_view bytes);
  void end_line() { logger_.finish(); }
  [[nodiscard]] Output so_far() const { return capture_.so_far(); }

  /// For the end of the run. Anything later is only logged.
  Output take();

 private:
  OutputLogger logger_;
  OutputCapture capture_;
  RunId run_ = 0;
  JobListener* listener_ = nullptr;
};

}  // namespace tickd
