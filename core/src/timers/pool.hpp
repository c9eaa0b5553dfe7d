#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "tickd/timers/scheduler.hpp"
#include "timers/timer_queue.hpp"

namespace tickd {

/// The two queues and the threads that serve them. Threads share ownership, so that one stuck in a call may
/// outlive the Scheduler. `mutex_` guards everything but `options_`.
///
/// One thread at a time is the watcher and waits for the earliest deadline. When that comes it hands the
/// watch on and makes the call itself, which saves a wake-up, and goes on while timers are due. The new
/// watcher joins in only if those calls are slow: for quick ones, more threads would only fight over the
/// lock.
class Scheduler::Pool : public std::enable_shared_from_this<Pool> {
 public:
  explicit Pool(SchedulerOptions options) : options_(std::move(options)) {}

  [[nodiscard]] const SchedulerOptions& options() const { return options_; }

  void add(detail::TimerPtr timer);
  bool shutdown(Delay limit);
  [[nodiscard]] bool is_stopping();
  void run_due();
  [[nodiscard]] std::optional<Nanos> time_until_due();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void enqueue(detail::TimerPtr timer);
  [[nodiscard]] std::optional<Nanos> until_earliest() const;
  void start_thread();
  void work();
  void watch(Lock& lock);
  void hand_on_watch();
  void drain(Lock& lock);
  void run_due_in(TimerQueue& queue, Nanos now, Lock& lock);

  const SchedulerOptions options_;
  std::mutex mutex_;
  TimerQueue steady_queue_;
  TimerQueue wall_queue_;
  Nanos steady_watched_until_{};  // While the watcher sleeps: the deadlines before which it must be woken.
  Nanos wall_watched_until_{};
  std::condition_variable earlier_deadline_;
  std::condition_variable watch_vacant_;
  std::condition_variable call_ended_;
  std::vector<std::thread> threads_;
  std::size_t idle_threads_ = 0;
  std::size_t draining_threads_ = 0;
  std::uint64_t calls_started_ = 0;
  bool watched_ = false;
  bool stopping_ = false;
};

}  // namespace tickd
