#include "log/log.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tickd/engine/registry.hpp"
#include "tickd/json_writer.hpp"

namespace tickd {
namespace {

constexpr std::array<std::string_view, 4> kTextLevels{" DEBUG ", " INFO  ", " WARN  ", " ERROR "};
constexpr std::array<std::string_view, 4> kPriorities{"<7>", "<6>", "<4>", "<3>"};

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

/// systemd names the stream, since a child may have inherited the variable and been given another.
bool standard_error_is_the_journal() {
  struct stat status{};
  const char* stream = std::getenv("JOURNAL_STREAM");
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

}  // namespace

Log::Log(const LogSettings& settings)
    : level_(settings.level),
      format_(settings.format),
      to_journal_(standard_error_is_the_journal()),
      standard_error_(LogWriter::standard_error()) {
  if (!settings.file.empty())
    file_.emplace(LogWriter::rotating_file(settings.file, settings.file_size, settings.files));
}

/// The journal has its own times, and takes a line's priority from its start.
void Log::format(const LogEvent& event, bool for_journal, std::string& out) const {
  if (for_journal) out += kPriorities[static_cast<std::size_t>(event.level)];
  if (format_ == LogFormat::json) {
    format_json(event, current_instant(), out);
  } else {
    for_journal ? append_text(out, event) : format_text(event, current_instant(), out);
  }
  out += '\n';
}

void Log::write(const LogEvent& event) {
  // Scripts wait for "ready", at any level.
  if (!shows(event.level) && event.kind != "ready") return;
  if (to_journal_) format(event, true, journal_lines_);
  if (!to_journal_ || file_) format(event, false, lines_);
}

void Log::flush_to(LogWriter& writer, bool for_journal) {
  if (const std::size_t dropped = writer.take_dropped(); dropped > 0) {
    std::string line;
    const std::string message =
        fmt::format("{} log lines were dropped because the log was not being read", dropped);
    format({.level = Level::warning, .kind = "notice", .message = message}, for_journal, line);
    writer.write(line);
  }
  if (const std::string& lines = for_journal ? journal_lines_ : lines_; !lines.empty()) writer.write(lines);
}

void Log::flush() {
  flush_to(standard_error_, to_journal_);
  if (file_) flush_to(*file_, false);
  lines_.clear();
  journal_lines_.clear();
}

}  // namespace tickd
