#pragma once

#include <deque>
#include <map>

#include "log/log.hpp"
#include "tickd/engine/runner.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Mails runs to their task's `mailto`, a few at a time.
class Mailer final : private JobListener {
 public:
  /// `processes` runs sendmail, as jobs with ids below zero.
  Mailer(Runner& processes, Log& log) : processes_(processes), log_(log) {}

  /// Mails the run if it has ended, and printed or failed.
  void consider(const Task& task, const Run& run);

  /// Ends any sendmail that has taken too long.
  void stop_overdue();

  [[nodiscard]] std::size_t unsent() const { return waiting_.size() + sending_.size(); }

 private:
  struct Sending {
    Job job;
    SteadyTime started_at;
  };

  void job_printed(RunId /*run*/) override {}  // It is in the log.
  void job_ended(RunId id, Outcome outcome) override;
  void send_more();
  void report(const Task& task, RunId run, std::string_view why);

  Runner& processes_;
  Log& log_;
  std::deque<Job> waiting_;
  std::map<RunId, Sending> sending_;
};

}  // namespace tickd
