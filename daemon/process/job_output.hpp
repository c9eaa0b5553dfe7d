#pragma once

#include "log/log.hpp"
#include "tickd/engine/runner.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// The start and the end of a stream, in bounded memory.
class OutputCapture {
 public:
  explicit OutputCapture(std::size_t limit) : head_limit_(limit / 2), tail_limit_(limit - (limit / 2)) {}

  void append(std::string_view bytes);

  /// What was kept, with a mark where the middle was cut. Nothing is kept after this.
  std::string take();

 private:
  std::size_t head_limit_;
  std::size_t tail_limit_;
  std::string head_;
  std::string tail_;
  std::uint64_t total_ = 0;
};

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

}  // namespace tickd
