#include "tickd/timers/timer.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>

namespace tickd::detail {
namespace {

/// Few timers are ever waited for, so they share a few places to wait and carry none of their own.
struct WaitingPlace {
  std::mutex mutex;
  std::condition_variable changed;
};

WaitingPlace& waiting_place(const Timer* timer) {
  static auto& places = *new std::array<WaitingPlace, 31>;  // Never destroyed, like the system clock.
  return places[std::hash<const Timer*>{}(timer) % places.size()];
}

}  // namespace

void Timer::release() {
  // The sole owner needs no atomic write: nobody else can gain a reference.
  if (references_.load(std::memory_order_acquire) == 1 ||
      references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    delete this;
  }
}

bool Timer::cancel() {
  for (Phase seen = phase_; seen == Phase::scheduled || (seen == Phase::running && repeats_);) {
    if (seen == Phase::running) {
      if (phase_.compare_exchange_weak(seen, Phase::running_for_last_time)) return true;
    } else if (phase_.compare_exchange_weak(seen, Phase::cancelled)) {
      discard();
      wake_waiters();
      return true;
    }
  }
  return false;
}

bool Timer::run() {
  Phase seen = Phase::scheduled;
  if (!phase_.compare_exchange_strong(seen, Phase::running)) return false;
  try {
    if (const std::optional<Deadline> next = fire()) {
      set_deadline(*next);
      seen = Phase::running;
      if (phase_.compare_exchange_strong(seen, Phase::scheduled)) return true;
    }
  } catch (...) {
    error_ = std::current_exception();
  }
  discard();
  seen = Phase::running;
  if (!phase_.compare_exchange_strong(seen, error_ ? Phase::failed : Phase::done)) phase_ = Phase::cancelled;
  wake_waiters();
  return false;
}

TimerState Timer::state() const {
  switch (phase_.load()) {
    case Phase::scheduled: return TimerState::scheduled;
    case Phase::done: return TimerState::done;
    case Phase::failed: return TimerState::failed;
    case Phase::cancelled: return TimerState::cancelled;
    default: return TimerState::running;
  }
}

std::optional<Nanos> Timer::time_until_next() const {
  if (state() != TimerState::scheduled) return std::nullopt;
  const Deadline next = deadline();
  return std::max(Nanos::zero(), next.since_epoch - next.now(*clock_));
}

bool Timer::wait_for(Delay limit) {
  const auto is_over = [this] {
    const TimerState seen = state();
    return seen != TimerState::scheduled && seen != TimerState::running;
  };
  if (is_over()) return true;
  WaitingPlace& place = waiting_place(this);
  std::unique_lock lock(place.mutex);
  awaited_ = true;
  return place.changed.wait_until(lock, SteadyTime{When(limit.nanos()).resolve(Clock::system()).since_epoch},
                                  is_over);
}

void Timer::wake_waiters() const {
  if (!awaited_) return;
  WaitingPlace& place = waiting_place(this);
  const std::scoped_lock lock(place.mutex);
  place.changed.notify_all();
}

}  // namespace tickd::detail
