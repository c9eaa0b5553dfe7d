#pragma once

#include "log/log.hpp"
#include "mail/mailer.hpp"

namespace tickd {

/// Logs what the engine does, and mails the runs that ask for it.
class DaemonObserver final : public Narrator {
 public:
  DaemonObserver(Log& log, Mailer& mailer, std::string database)
      : Narrator(std::move(database)), log_(log), mailer_(mailer) {}

  void run_changed(Subject subject, const Run& run) override {
    Narrator::run_changed(subject, run);
    if (subject.task != nullptr) mailer_.consider(*subject.task, run);
  }

 private:
  [[nodiscard]] bool shows(Level level) const override { return log_.shows(level); }
  void write(const LogEvent& event) override { log_.write(event); }

  Log& log_;
  Mailer& mailer_;
};

}  // namespace tickd
