#include "tickd/engine/narrator.hpp"

#include <fmt/format.h>

#include "engine/alert_summary.hpp"
#include "tickd/engine/registry.hpp"
#include "tickd/escape.hpp"

namespace tickd {
namespace {

constexpr std::array<std::string_view, 8> kChanges{"",        "added",    "updated", "rescheduled",
                                                   "enabled", "disabled", "invalid", "removed"};

bool is_lost_alert(const Run& run) {
  return run.origin == Origin::alert && run.ends_slot && run.status != Status::succeeded;
}

Level level_of(const Run& run) {
  if (is_failure(run.status) || is_lost_alert(run)) return Level::error;
  return run.status >= Status::killed ? Level::warning : Level::info;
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
  if (run.origin == Origin::request) out += ", on request";
  if (!run.detail.empty()) (out += ": ") += run.detail;
  if (is_lost_alert(run)) (out += "; ALERT NOT DELIVERED: ") += headline_of(run.alert);
}

}  // namespace

void append_text(std::string& out, const LogEvent& event) {
  if (event.subject) {
    out += TimerKey(event.subject->id).to_string();
    if (!event.subject->name.empty()) {
      out += " (";
      append_printable(out, event.subject->name);
      out += ')';
    }
    out += event.output_of != 0 ? " | " : ": ";
  }
  append_printable(out, event.message);
}

void Narrator::task_warned(Subject subject) {
  write({.level = Level::warning, .kind = "notice", .subject = subject, .message = subject.task->warning});
}

void Narrator::task_changed(Subject subject, Change change, std::optional<Instant> next) {
  const Task* task = subject.task;
  const std::string_view kind = kChanges[static_cast<std::size_t>(change)];
  Level level = Level::info;
  message_ = kind;
  if (change == Change::invalid) {
    level = Level::error;
    message_ = task->error + "; the task is invalid until this is fixed";
  } else if (change != Change::removed && task != nullptr && task->enabled) {
    message_ += ", " + task->schedule.describe();
    if (next) message_ += "; next at " + format_time(*next);
    if (!next && task->schedule.is_periodic()) {
      level = Level::warning;
      message_ += "; it will never fire";
    }
  }
  write({.level = level, .kind = kind, .subject = subject, .message = message_});
}

void Narrator::run_changed(Subject subject, const Run& run) {
  const Level level = level_of(run);
  if (!shows(level)) return;
  message_.clear();
  describe(run, message_);
  write({.level = level, .kind = "run", .subject = subject, .message = message_, .run = &run});
}

void Narrator::ready(std::size_t tasks) {
  write({.kind = "ready",
         .message = fmt::format("tickd ready: {} task{} in {}", tasks, tasks == 1 ? "" : "s", database_)});
}

}  // namespace tickd
