#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include <gmock/gmock.h>

#include "tickd/error.hpp"
#include "tickd/schedule/time.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd::test {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

inline Instant at(std::string_view text) { return parse_time(text).instant; }

/// The message of the Error that `action` throws, or "no error".
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// Waits for a condition. The limit only ends a failing test, so it is generous.
inline bool eventually(const std::function<bool()>& condition, Duration limit = 30s) {
  const auto give_up_at = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up_at) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

/// A clock that moves only by hand.
class ManualClock final : public Clock {
 public:
  explicit ManualClock(Instant start = at("2027-03-01T00:00Z")) : wall_(start) {}

  [[nodiscard]] WallTime wall() const override { return wall_; }
  [[nodiscard]] SteadyTime steady() const override { return steady_; }
  [[nodiscard]] Instant now() const { return std::chrono::floor<Duration>(wall_); }

  void advance(Nanos by) {
    wall_ += by;
    steady_ += by;
  }

  /// Moves the calendar alone, as setting the time or a suspend does.
  void step(Nanos by) { wall_ += by; }

 private:
  WallTime wall_;
  SteadyTime steady_{1h};
};

}  // namespace tickd::test
