#include "timers/pool.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <pthread.h>
#include <sys/prctl.h>

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// Setting the wall clock wakes nobody, so the watcher looks this often while it has calendar timers.
constexpr Nanos kWallClockCheck = 1s;

/// The watcher joins the busy threads if they start fewer than kBriskCalls in kPatience.
constexpr Nanos kPatience = 1ms;
constexpr std::uint64_t kBriskCalls = 16;

/// One clock's timers give way to the other's after this many calls.
constexpr int kCallsInTurn = 256;

}  // namespace

void Scheduler::Pool::add(detail::TimerPtr timer) {
  Lock lock(mutex_);
  try {
    if (stopping_) throw Error("the scheduler has been shut down");
    if (threads_.empty() && options_.max_threads > 0) start_thread();
  } catch (...) {
    lock.unlock();
    timer->cancel();
    throw;
  }
  enqueue(std::move(timer));
}

void Scheduler::Pool::enqueue(detail::TimerPtr timer) {
  const Deadline deadline = timer->deadline();
  TimerQueue& queue = deadline.on_wall_clock ? wall_queue_ : steady_queue_;
  queue.push(deadline.since_epoch, std::move(timer));
  if (Nanos& watched = deadline.on_wall_clock ? wall_watched_until_ : steady_watched_until_;
      deadline.since_epoch < watched) {
    watched = deadline.since_epoch;
    earlier_deadline_.notify_one();
  }
}

std::optional<Nanos> Scheduler::Pool::until_earliest() const {
  std::optional<Nanos> wait;
  if (const auto at = steady_queue_.earliest()) wait = *at - options_.clock->steady().time_since_epoch();
  if (const auto at = wall_queue_.earliest()) {
    wait = std::min(wait.value_or(Nanos::max()), *at - options_.clock->wall().time_since_epoch());
  }
  return wait;
}

std::optional<Nanos> Scheduler::Pool::time_until_due() {
  const Lock lock(mutex_);
  const std::optional<Nanos> wait = until_earliest();
  return wait && *wait < 0ns ? 0ns : wait;
}

void Scheduler::Pool::start_thread() {
  constexpr std::size_t kLongestName = 15;
  const std::string number = fmt::format("-{}", threads_.size() + 1);
  std::string name = options_.thread_name.substr(0, kLongestName - number.size()) + number;
  threads_.emplace_back([self = shared_from_this(), name = std::move(name)] {
    pthread_setname_np(pthread_self(), name.c_str());
    prctl(PR_SET_TIMERSLACK, 1UL);  // The kernel would otherwise add 50 us to every wait.
    self->work();
  });
}

void Scheduler::Pool::work() {
  Lock lock(mutex_);
  while (!stopping_) {
    if (watched_) {
      ++idle_threads_;
      watch_vacant_.wait(lock);
      --idle_threads_;
      continue;
    }
    watched_ = true;
    watch(lock);
    watched_ = false;
    if (stopping_) return;
    hand_on_watch();
    drain(lock);
  }
}

/// Returns when this thread should make calls.
void Scheduler::Pool::watch(Lock& lock) {
  SteadyTime counted_at = std::chrono::steady_clock::now();
  std::uint64_t counted = calls_started_;
  while (!stopping_) {
    const Nanos wait = until_earliest().value_or(Nanos::max());
    if (wait > 0ns) {
      steady_watched_until_ = steady_queue_.earliest().value_or(Nanos::max());
      wall_watched_until_ = wall_queue_.earliest().value_or(Nanos::max());
      earlier_deadline_.wait_for(lock, std::min<Nanos>(wait, wall_queue_.empty() ? 1h : kWallClockCheck));
      steady_watched_until_ = wall_watched_until_ = 0ns;
      continue;
    }
    if (draining_threads_ == 0) return;
    const SteadyTime now = std::chrono::steady_clock::now();
    if (now >= counted_at + kPatience) {
      if (calls_started_ - counted < kBriskCalls) return;
      counted = calls_started_;
      counted_at = now;
    }
    earlier_deadline_.wait_until(lock, counted_at + kPatience);
  }
}

void Scheduler::Pool::hand_on_watch() {
  if (idle_threads_ > 0) {
    watch_vacant_.notify_one();
  } else if (threads_.size() < options_.max_threads) {
    try {
      start_thread();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): go on with the threads there are.
    }
  }
}

void Scheduler::Pool::run_due() {
  Lock lock(mutex_);
  drain(lock);
}

void Scheduler::Pool::drain(Lock& lock) {
  ++draining_threads_;
  for (std::uint64_t before = calls_started_ - 1; before != calls_started_;) {
    before = calls_started_;
    if (!steady_queue_.empty()) run_due_in(steady_queue_, options_.clock->steady().time_since_epoch(), lock);
    if (!wall_queue_.empty()) run_due_in(wall_queue_, options_.clock->wall().time_since_epoch(), lock);
  }
  --draining_threads_;
  if (stopping_) call_ended_.notify_all();
}

void Scheduler::Pool::run_due_in(TimerQueue& queue, Nanos now, Lock& lock) {
  for (int calls = 0; calls < kCallsInTurn; ++calls) {
    detail::TimerPtr timer = queue.pop_due(now);
    if (!timer) return;
    ++calls_started_;
    lock.unlock();  // Users' code, destructors included, never runs under the lock.
    if (!timer->run()) timer = {};
    lock.lock();
    if (timer && stopping_) {
      lock.unlock();
      timer->cancel();
      timer = {};
      lock.lock();
    }
    if (timer) enqueue(std::move(timer));
  }
}

bool Scheduler::Pool::is_stopping() {
  const Lock lock(mutex_);
  return stopping_;
}

bool Scheduler::Pool::shutdown(Delay limit) {
  const SteadyTime give_up_at{When(limit.nanos()).resolve(Clock::system()).since_epoch};
  Lock lock(mutex_);
  stopping_ = true;
  earlier_deadline_.notify_all();
  watch_vacant_.notify_all();
  std::vector<std::thread> threads = std::exchange(threads_, {});
  for (TimerQueue* queue : {&steady_queue_, &wall_queue_}) {
    const auto abandoned = std::make_unique<TimerQueue>();
    std::swap(*abandoned, *queue);
    lock.unlock();
    abandoned->cancel_all();
    lock.lock();
  }

  const bool from_a_call = std::ranges::count(threads, std::this_thread::get_id(), &std::thread::get_id) > 0;
  const bool finished =
      call_ended_.wait_until(lock, give_up_at, [&] { return draining_threads_ <= (from_a_call ? 1U : 0U); });
  lock.unlock();
  for (std::thread& thread : threads) {
    if (finished && thread.get_id() != std::this_thread::get_id()) {
      thread.join();
    } else {
      thread.detach();
    }
  }
  return finished;
}

}  // namespace tickd
