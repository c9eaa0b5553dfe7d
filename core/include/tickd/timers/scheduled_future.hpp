#pragma once

#include <optional>

#include "tickd/error.hpp"
#include "tickd/timers/timer.hpp"

namespace tickd {

/// Thrown when asking for the result of a cancelled timer.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the timer was cancelled") {}
};

/// A handle to a timer. Copies share the timer, any thread may use them, and dropping them cancels nothing.
/// A default-constructed one reads as cancelled.
class ScheduledFuture {
 public:
  ScheduledFuture() = default;
  explicit ScheduledFuture(detail::TimerPtr timer) : timer_(std::move(timer)) {}

  /// Prevents any further call; one that is running finishes. False if there was nothing left to prevent.
  bool cancel() const { return timer_ && timer_->cancel(); }  // NOLINT(modernize-use-nodiscard)

  [[nodiscard]] TimerState state() const { return timer_ ? timer_->state() : TimerState::cancelled; }

  /// Zero if overdue; nothing unless the state is `scheduled`.
  [[nodiscard]] std::optional<Nanos> time_until_next() const {
    return timer_ ? timer_->time_until_next() : std::nullopt;
  }

  /// Blocks until the timer is over and no call is running. Its own call must not wait for it.
  void wait() const {
    while (!wait_for(std::chrono::hours{24})) {
    }
  }

  /// As `wait`; false if `limit` passes first.
  [[nodiscard]] bool wait_for(Delay limit) const { return !timer_ || timer_->wait_for(limit); }

  /// Waits, then throws Cancelled or what made the timer fail, if either applies.
  void get() const {
    wait();
    if (state() == TimerState::cancelled) throw Cancelled();
    if (state() == TimerState::failed) std::rethrow_exception(timer_->error());
  }

 protected:
  [[nodiscard]] detail::Timer* timer() const { return timer_.get(); }

 private:
  detail::TimerPtr timer_;
};

/// The future of a one-shot that returns a value.
template <class Result>
class ScheduledResult : public ScheduledFuture {
 public:
  using ScheduledFuture::ScheduledFuture;

  /// Also gives the value, which lives as long as any future of this timer.
  [[nodiscard]] Result& get() const {  // NOLINT(bugprone-derived-method-shadowing-base-method)
    ScheduledFuture::get();
    return static_cast<detail::TimerWithResult<Result>*>(timer())->result.value();
  }
};

}  // namespace tickd
