#include "log/log.hpp"

#include <fmt/core.h>

#include "tickd/engine/registry.hpp"
#include "tickd/json_writer.hpp"

namespace tickd {
namespace {

constexpr std::array<std::string_view, 4> kTextLevels{" DEBUG ", " INFO  ", " WARN  ", " ERROR "};

void format_text(const LogEvent& event, Instant now, std::string& out) {
  append_time(out, now);
  out += kTextLevels[static_cast<std::size_t>(event.level)];
  append_text(out, event);
}

void format_json(const LogEvent& event, Instant now, std::string& out) {
  JsonObject object(out);
  object.add("time", now);
  object.add("level", kLevelNames[static_cast<std::size_t>(event.level)]);
  object.add("event", event.kind);
  if (event.subject) {
    object.add("timer", TimerKey(event.subject->id).to_string());
    object.add("task_id", event.subject->id);
    object.add("task", event.subject->name);
  }
  if (event.output_of != 0) object.add("run_id", event.output_of);
  if (const Run* run = event.run) {
    object.add("run_id", run->id);
    object.add("scheduled_at", run->scheduled_at);
    object.add("attempt", run->attempt);
    object.add("status", to_string(run->status));
    object.add("exit_code", run->exit_code);
    object.add("slots", run->slots);
    object.add("origin", to_string(run->origin));
  }
  append_json_string(object.key("message"), event.message);
}

}  // namespace

Log::Log(const LogSettings& settings) : level_(settings.level), format_(settings.format) {
  writers_.emplace_back(LogWriter::standard_error());
  if (!settings.file.empty())
    writers_.emplace_back(LogWriter::rotating_file(settings.file, settings.file_size, settings.files));
}

void Log::format(const LogEvent& event, std::string& out) const {
  (format_ == LogFormat::json ? format_json : format_text)(event, current_instant(), out);
  out += '\n';
}

void Log::write(const LogEvent& event) {
  // Scripts wait for "ready", at any level.
  if (shows(event.level) || event.kind == "ready") format(event, lines_);
}

void Log::flush() {
  for (LogWriter& writer : writers_) {
    if (const std::size_t dropped = writer.take_dropped(); dropped > 0) {
      std::string line;
      const std::string message =
          fmt::format("{} log lines were dropped because the log was not being read", dropped);
      format({.level = Level::warning, .kind = "notice", .message = message}, line);
      writer.write(line);
    }
    if (!lines_.empty()) writer.write(lines_);
  }
  lines_.clear();
}

}  // namespace tickd
