#pragma once

#include <functional>
#include <string>

#include "tickd/timers/clock.hpp"

namespace tickd {

/// Tells systemd how the daemon is. It does nothing unless systemd listens.
class Supervisor {
 public:
  Supervisor();

  /// For each turn of the scheduling loop, so that one that hangs starves the watchdog.
  void report(bool is_ready, const std::function<std::string()>& status);
  void reloading() const { send("RELOADING=1"); }
  void stopping() const { send("STOPPING=1"); }

 private:
  void send(const std::string& message) const;

  bool is_listening_;
  bool said_ready_ = false;
  Nanos between_reports_ = std::chrono::seconds{2};
  SteadyTime next_report_;
};

}  // namespace tickd
