#include "log/event_log.hpp"

#include <fmt/format.h>

namespace tickd {
namespace {

constexpr std::array<std::string_view, 8> kChanges{"",        "added",    "updated", "rescheduled",
                                                   "enabled", "disabled", "invalid", "removed"};

Level level_of(Status status) {
  if (is_failure(status)) return Level::error;
  return status >= Status::killed ? Level::warning : Level::info;
}

void describe(const Run& run, std::string& out) {
  out += "run ";
  out += fmt::format_int(run.id).c_str();
  out += ' ';
  out += run.status == Status::running ? "started" : to_string(run.status);
  if (run.started_at && run.finished_at > run.started_at) {
    out += run.status == Status::succeeded ? " in " : " after ";
    out += format_duration(*run.finished_at - *run.started_at);
  }
  if (run.attempt > 1) out += fmt::format(", attempt {}", run.attempt);
  if (run.slots > 1) {
    out += ", ";
    out += fmt::format_int(run.slots).c_str();
  }
  out += run.slots > 1 ? " slots from " : ", slot ";
  append_time(out, run.scheduled_at);
  if (!run.detail.empty()) (out += ": ") += run.detail;
}

}  // namespace

void EventLog::task_changed(Subject subject, Change change, const Task* task, std::optional<Instant> next) {
  const std::string_view kind = kChanges[static_cast<std::size_t>(change)];
  Level level = Level::info;
  message_ = kind;
  if (change == Change::invalid) {
    level = Level::error;
    message_ = task->error + "; the task is invalid until this is fixed";
  } else if (task != nullptr && task->enabled) {
    message_ += ", " + task->schedule.describe();
    if (next) message_ += "; next at " + format_time(*next);
    if (!next && task->schedule.is_periodic()) {
      level = Level::warning;
      message_ += "; it will never fire";
    }
  }
  log_.write({.level = level, .kind = kind, .subject = subject, .message = message_});
}

void EventLog::run_changed(Subject subject, const Run& run) {
  const Level level = level_of(run.status);
  if (!log_.shows(level)) return;
  message_.clear();
  describe(run, message_);
  log_.write({.level = level, .kind = "run", .subject = subject, .message = message_, .run = &run});
}

void EventLog::ready(std::size_t tasks) {
  log_.write(
      {.kind = "ready",
       .message = fmt::format("tickd ready: {} task{} in {}", tasks, tasks == 1 ? "" : "s", database_)});
}

}  // namespace tickd
