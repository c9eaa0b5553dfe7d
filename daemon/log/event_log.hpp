#pragma once

#include "log/log.hpp"

namespace tickd {

/// Puts what the engine does into words.
class EventLog final : public Observer {
 public:
  EventLog(Log& log, std::string database) : log_(log), database_(std::move(database)) {}

  void task_changed(Subject subject, Change change, const Task* task, std::optional<Instant> next) override;
  void run_changed(Subject subject, const Run& run) override;
  void ready(std::size_t tasks) override;
  void notice(Level level, std::string_view text) override { log_.notice(level, text); }

 private:
  Log& log_;
  std::string database_;
  std::string message_;  // Reused, to spare an allocation for each fire.
};

}  // namespace tickd
