#pragma once

// The timer workloads, for any `Timers` that has:
//   void start();  // From here on, calls are made on one thread of its own.
//   Handle schedule(Clock::time_point, Call);
//   static void cancel(Handle&);
//   void finish_cancelling();

#include <cstdint>
#include <future>
#include <stdexcept>
#include <string>
#include <thread>

#include "measure.hpp"

namespace bench {

using namespace std::chrono_literals;

inline constexpr std::int64_t kTimers = 1'000'000;

/// Whole milliseconds, which is all that java.util.Timer can take. The other drivers use the same formula.
inline std::chrono::milliseconds scattered(std::int64_t index, std::int64_t span_ms) {
  return std::chrono::milliseconds{index * 2'654'435'761 % 4'294'967'296 % span_ms};
}

/// Each thread schedules its share of the timers an hour or two ahead, then cancels them in that order.
template <class Timers>
double nanoseconds_to_schedule_and_cancel(int threads) {
  Timers timers;
  std::vector<typename Timers::Handle> handles(kTimers);
  const auto start = Clock::now();
  const auto work = [&](std::int64_t first, std::int64_t last) {
    for (auto index = first; index < last; ++index) {
      handles[static_cast<std::size_t>(index)] =
          timers.schedule(start + 1h + scattered(index, 3'600'000), [] {});
    }
    for (auto index = first; index < last; ++index) {
      auto handle = std::move(handles[static_cast<std::size_t>(index)]);
      Timers::cancel(handle);
    }
  };
  std::vector<std::jthread> workers(static_cast<std::size_t>(threads));
  for (std::int64_t share = 0; auto& worker : workers) {
    worker = std::jthread(work, kTimers * share / threads, kTimers * (share + 1) / threads);
    ++share;
  }
  workers.clear();
  timers.finish_cancelling();
  return seconds_since(start) * 1e9 / kTimers;
}

/// A first call holds the thread until every timer is due, so that only the firing is timed.
template <class Timers>
double fires_a_second() {
  const auto first_due = Clock::now() + 1s;
  std::promise<void> release;
  std::promise<void> finished;
  std::int64_t fired = 0;
  Timers timers;
  timers.start();
  std::vector<typename Timers::Handle> handles;
  handles.reserve(kTimers + 1);
  handles.push_back(timers.schedule(Clock::now(), [gate = release.get_future().share()] { gate.wait(); }));
  for (std::int64_t index = 0; index < kTimers; ++index) {
    handles.push_back(timers.schedule(first_due + scattered(index, 100), [&] {
      if (++fired == kTimers) finished.set_value();
    }));
  }
  std::this_thread::sleep_until(first_due + 110ms);
  const auto start = Clock::now();
  release.set_value();
  finished.get_future().wait();
  return kTimers / seconds_since(start);
}

template <class Timers>
double lateness_p99(double seconds) {
  std::vector<Clock::duration> delays(static_cast<std::size_t>(seconds * 1000));
  std::promise<void> finished;
  Timers timers;
  timers.start();
  std::vector<typename Timers::Handle> handles;
  handles.reserve(delays.size());
  auto deadline = Clock::now() + 100ms;
  for (auto& delay : delays) {
    deadline += 1ms;
    handles.push_back(timers.schedule(deadline, [&, slot = &delay, deadline] {
      *slot = Clock::now() - deadline;
      if (slot == &delays.back()) finished.set_value();
    }));
  }
  finished.get_future().wait();
  if (std::ranges::min(delays) < 0ns) throw std::runtime_error("a timer fired early");
  return p99_microseconds(delays);
}

/// Two rounds warm the allocator, as they warm the JVM for the peers.
template <class Round>
double third_round(Round round) {
  round();
  round();
  return round();
}

/// The arguments are the program, then `cancel THREADS`, `fire` or `lateness SECONDS`.
template <class Timers>
Figure run_timer_workload(const std::vector<std::string>& arguments) {
  const std::string& mode = arguments.at(1);
  if (mode == "cancel") {
    const int threads = std::stoi(arguments.at(2));
    return {"ns", third_round([&] { return nanoseconds_to_schedule_and_cancel<Timers>(threads); })};
  }
  if (mode == "fire") return {"rate", third_round(fires_a_second<Timers>)};
  if (mode == "lateness") return {"p99_us", lateness_p99<Timers>(std::stod(arguments.at(2)))};
  throw std::invalid_argument("unknown mode " + mode);
}

}  // namespace bench
