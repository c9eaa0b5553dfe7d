#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tickd/schedule/cron.hpp"
#include "tickd/timers/scheduled_future.hpp"
#include "tickd/timers/trigger.hpp"

namespace tickd {

struct SchedulerOptions {
  /// The pool grows to this size on demand. With 0 there are no threads, and the owner calls `run_due`.
  std::size_t max_threads = 50;
  /// Threads are named `<thread_name>-<n>`.
  std::string thread_name = "tickd";
  /// How long the destructor waits for running calls.
  Delay shutdown_limit = std::chrono::seconds{30};
  /// Gets what a repeating call throws, on that call's thread. By default it goes to standard error.
  std::function<void(std::exception_ptr)> on_error{};
  /// Must outlive the scheduler and its futures.
  const Clock* clock = &Clock::system();
};

/// Runs functions at set times. Every method may be called from any thread, and from a scheduled call.
///
///     Scheduler scheduler;
///     auto answer = scheduler.schedule(2s, [] { return 42; });
///     auto ticking = scheduler.schedule_at_fixed_rate(0s, 100ms, [] { poll(); });
///     answer.get();
///     ticking.cancel();
///
/// Nothing starts early, and equal deadlines start in the order they were scheduled. The calls of one series
/// never overlap. A call that throws or blocks holds up no other timer while the pool has room, and a throw
/// does not end its series. Scheduling after `shutdown` throws Error.
class Scheduler {
 public:
  using Call = std::function<void()>;

  explicit Scheduler(SchedulerOptions options = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  /// Runs `function` once; at once if `when` is past. Returns a ScheduledResult if the function has a value.
  template <class Function>
  auto schedule(When when, Function function) {
    using Result = std::decay_t<std::invoke_result_t<Function&>>;
    using Future = std::conditional_t<std::is_void_v<Result>, ScheduledFuture, ScheduledResult<Result>>;
    return Future(submit(new detail::OneShot<Function, Result>(std::move(function)), when));
  }

  /// Runs at `first` + k x `period`, with no drift. Times that pass during a call or a stall share one late
  /// call.
  ScheduledFuture schedule_at_fixed_rate(When first, Delay period, Call call);

  /// Runs at `first`, then `delay` after each call ends.
  ScheduledFuture schedule_with_fixed_delay(When first, Delay delay, Call call);

  /// Runs at each fire of `cron`, but for those that pass during a call.
  ScheduledFuture schedule(const Cron& cron, Zone zone, Call call);

  ScheduledFuture schedule(std::unique_ptr<Trigger> trigger, Call call);

  /// Cancels every timer and waits up to `limit` for running calls. False if some are left to finish alone.
  bool shutdown(Delay limit);

  /// For a scheduler with no threads: runs what is due, here.
  void run_due();

  /// For a scheduler with no threads: how long until `run_due` may have work. Nothing if no timer is set.
  [[nodiscard]] std::optional<Nanos> time_until_due() const;

 private:
  class Pool;

  /// Takes over a new timer.
  detail::TimerPtr submit(detail::Timer* timer, When when);

  std::shared_ptr<Pool> pool_;
};

}  // namespace tickd
