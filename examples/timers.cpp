// The timer library alone: no database, and nothing outlives the program.

#include <atomic>
#include <iostream>

#include <tickd/timers/scheduler.hpp>

int main() try {
  using namespace std::chrono_literals;
  std::atomic<int> ticks = 0;
  tickd::Scheduler scheduler;

  const auto ticking = scheduler.schedule_at_fixed_rate(0s, 50ms, [&] { ++ticks; });
  const auto nightly =
      scheduler.schedule(tickd::Cron::parse("30 2 * * *"), tickd::Zone::named("Europe/Berlin"),
                         [] { std::cout << "good night\n"; });
  const auto answer = scheduler.schedule(200ms, [] { return 42; });

  std::cout << "the answer is " << answer.get() << ", after " << ticks << " ticks\n";
  ticking.cancel();
  nightly.cancel();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
