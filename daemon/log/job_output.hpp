#pragma once

#include "log/log.hpp"
#include "tickd/engine/runner.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Logs a stream line by line, up to a rate.
class OutputLogger {
 public:
  OutputLogger(Log& log, const Job& job);

  void append(std::string_view bytes);

  /// Logs an unfinished line, and how much was left out.
  void finish();

 private:
  void refill();
  void log_line();
  void log_left_out();

  Log& log_;
  TaskId task_id_;
  std::string task_name_;
  RunId run_;
  std::string line_;
  std::int64_t allowance_;
  SteadyTime refilled_at_;
  std::uint64_t left_out_ = 0;
};

/// Where what a job prints goes: to the log as it comes, and to its run.
class JobOutput {
 public:
  JobOutput(Log& log, const Job& job, JobListener& listener, std::size_t limit)
      : logger_(log, job), capture_(limit), run_(job.run), listener_(&listener) {}

  void append(std::string_view bytes);
  void end_line() { logger_.finish(); }
  [[nodiscard]] Output so_far() const { return capture_.so_far(); }

  /// For the end of the run. Anything later is only logged.
  Output take();

 private:
  OutputLogger logger_;
  OutputCapture capture_;
  RunId run_;
  JobListener* listener_;
};

}  // namespace tickd
