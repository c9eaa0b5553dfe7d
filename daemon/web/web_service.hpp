#pragma once

#include <atomic>

#include "log/log.hpp"
#include "tickd/timers/clock.hpp"
#include "web/listener.hpp"
#include "web/tokens.hpp"

namespace tickd::web {

class Metrics;

/// All that `listen` adds: the page, the API, /metrics and /healthz. It shares nothing with the engine but
/// counters, and goes through the database as any command does.
class WebService final : private Site {
 public:
  /// Throws Error.
  WebService(const Settings& settings, Log& log);
  WebService(const WebService&) = delete;
  WebService& operator=(const WebService&) = delete;
  ~WebService() override;

  /// For each turn of the scheduling loop.
  void note_pulse(bool can_write) {
    pulse_ = std::chrono::steady_clock::now();
    can_write_ = can_write;
  }
  void observe(const Run& run);

 private:
  std::optional<Response> answer_at_once(const Request& request) override;
  Response answer(const Request& request) override;
  /// Empty if all is well.
  [[nodiscard]] std::string_view ailment() const;

  const Settings& settings_;
  Tokens tokens_;
  std::unique_ptr<Metrics> metrics_;
  std::atomic<SteadyTime> pulse_ = std::chrono::steady_clock::now();
  std::atomic<bool> can_write_ = true;
  std::atomic<bool> serving_ = true;
  Listener listener_;
};

}  // namespace tickd::web
