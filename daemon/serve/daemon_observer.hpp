#pragma once

#include "log/log.hpp"
#include "mail/mailer.hpp"
#include "web/web_service.hpp"

namespace tickd {

/// Logs what the engine does, counts its runs, and mails those that ask for it.
class DaemonObserver final : public Narrator {
 public:
  DaemonObserver(Log& log, Mailer& mailer, web::WebService* web, std::string database)
      : Narrator(std::move(database)), log_(log), mailer_(mailer), web_(web) {}

  void run_changed(Subject subject, const Run& run) override {
    Narrator::run_changed(subject, run);
    if (web_ != nullptr) web_->observe(run);
    if (subject.task != nullptr) mailer_.consider(*subject.task, run);
  }

 private:
  [[nodiscard]] bool shows(Level level) const override { return log_.shows(level); }
  void write(const LogEvent& event) override { log_.write(event); }

  Log& log_;
  Mailer& mailer_;
  web::WebService* web_;
};

}  // namespace tickd
