#pragma once

#include "tickd/engine/observer.hpp"

namespace tickd {

struct LogEvent {
  Level level = Level::info;
  std::string_view kind;  ///< For programs: JSON's `event`.
  std::optional<Subject> subject;
  std::string_view message;
  const Run* run = nullptr;
  RunId output_of = 0;  ///< Set if the message is a line that this run's job printed.
};

/// Appends the task's tag and the message, as one line with no ending.
void append_text(std::string& out, const LogEvent& event);

/// Puts what the engine does into words.
class Narrator : public Observer {
 public:
  explicit Narrator(std::string database) : database_(std::move(database)) {}

  void task_changed(Subject subject, Change change, std::optional<Instant> next) override;
  void task_warned(Subject subject) override;
  void run_changed(Subject subject, const Run& run) override;
  void ready(std::size_t tasks) override;
  void notice(Level level, std::string_view text) override {
    write({.level = level, .kind = "notice", .message = text});
  }

 private:
  [[nodiscard]] virtual bool shows(Level level) const = 0;
  virtual void write(const LogEvent& event) = 0;

  std::string database_;
  std::string message_;  // Reused, to spare an allocation for each fire.
};

}  // namespace tickd
