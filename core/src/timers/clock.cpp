#include "tickd/timers/clock.hpp"

namespace tickd {
namespace {

class SystemClock final : public Clock {
 public:
  [[nodiscard]] WallTime wall() const override { return std::chrono::system_clock::now(); }
  [[nodiscard]] SteadyTime steady() const override { return std::chrono::steady_clock::now(); }
};

}  // namespace

const Clock& Clock::system() {
  // Never destroyed: a call that outlived its scheduler may still read it while the program exits.
  static const auto* const clock = new SystemClock;
  return *clock;
}

}  // namespace tickd
