#include "serve/supervisor.hpp"

#include <cstdlib>

#include <systemd/sd-daemon.h>

#include "tickd/escape.hpp"
#include "tickd/shared_library.hpp"

namespace tickd {
namespace {

struct Systemd : SharedLibrary {
  Systemd() : SharedLibrary("libsystemd.so.0", "libsystemd0") {}

  TICKD_LIBRARY_FUNCTION(sd_, notify);
  TICKD_LIBRARY_FUNCTION(sd_, watchdog_enabled);
};

const Systemd& systemd() {
  static const Systemd library;
  return library;
}

}  // namespace

Supervisor::Supervisor() : is_listening_(std::getenv("NOTIFY_SOCKET") != nullptr) {
  if (std::uint64_t limit = 0; is_listening_ && systemd().watchdog_enabled(0, &limit) > 0) {
    between_reports_ = std::min<Nanos>(between_reports_, std::chrono::microseconds{limit} / 4);
  }
}

void Supervisor::report(bool is_ready, const std::function<std::string()>& status) {
  if (!is_listening_) return;
  const SteadyTime now = std::chrono::steady_clock::now();
  const bool became_ready = is_ready && !said_ready_;
  if (now < next_report_ && !became_ready) return;
  said_ready_ = is_ready;
  next_report_ = now + between_reports_;
  send(std::string(became_ready ? "READY=1\n" : "") + "WATCHDOG=1\nSTATUS=" + printable(status()));
}

void Supervisor::send(const std::string& message) const {
  if (is_listening_) systemd().notify(0, message.c_str());
}

}  // namespace tickd
