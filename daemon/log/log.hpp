#pragma once

#include <optional>

#include "log/log_writer.hpp"
#include "tickd/config/settings.hpp"
#include "tickd/engine/narrator.hpp"

namespace tickd {

/// One line for each event, as text or JSON. It belongs to the event loop's thread.
class Log {
 public:
  /// Throws Error if the log file cannot be opened.
  explicit Log(const LogSettings& settings);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { flush(); }

  [[nodiscard]] bool shows(Level level) const { return level >= level_; }

  void write(const LogEvent& event);
  void notice(Level level, std::string_view message) {
    write({.level = level, .kind = "notice", .message = message});
  }

  /// Hands what has been written to the destinations. It does not wait for them.
  void flush();

 private:
  void format(const LogEvent& event, bool for_journal, std::string& out) const;
  void flush_to(LogWriter& writer, bool for_journal);

  Level level_;
  LogFormat format_;
  bool to_journal_;
  std::string lines_;
  std::string journal_lines_;
  LogWriter standard_error_;
  std::optional<LogWriter> file_;
};

}  // namespace tickd
