#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "tickd/timers/clock.hpp"

namespace tickd {

enum class TimerState : std::uint8_t {
  scheduled,
  running,
  done,    ///< A one-shot returned, or a series has no further time.
  failed,  ///< A one-shot threw, or a series' Trigger did.
  cancelled,
};

}  // namespace tickd

// What a ScheduledFuture points to. Programs use ScheduledFuture, not these.
namespace tickd::detail {

/// One allocation for each timer, shared by the queue and the futures. It does not point back at its
/// scheduler, so cancelling takes no lock and a future may outlive the scheduler.
class Timer {
 public:
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  virtual ~Timer() = default;

  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized delete matches it.
  static void* operator new(std::size_t size);
  static void operator delete(void* block, std::size_t size);
  static void* operator new(std::size_t size, std::align_val_t alignment) {
    return ::operator new(size, alignment);
  }
  static void operator delete(void* block, std::align_val_t alignment) {
    ::operator delete(block, alignment);
  }

  /// Counts as two references: the queue's and the first future's.
  void prepare(const Clock& clock, Deadline deadline) {
    clock_ = &clock;
    set_deadline(deadline);
  }

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release();

  bool cancel();
  [[nodiscard]] TimerState state() const;
  [[nodiscard]] std::optional<Nanos> time_until_next() const;
  [[nodiscard]] bool wait_for(Delay limit);
  [[nodiscard]] const std::exception_ptr& error() const { return error_; }

  [[nodiscard]] Deadline deadline() const {
    return {.since_epoch = deadline_.load(std::memory_order_relaxed),
            .on_wall_clock = on_wall_clock_.load(std::memory_order_relaxed)};
  }

  /// Makes the call, unless cancelled. True if the timer must be queued again.
  bool run();

 protected:
  explicit Timer(bool repeats) : repeats_(repeats) {}
  [[nodiscard]] const Clock& clock() const { return *clock_; }

 private:
  enum class Phase : std::uint8_t { scheduled, running, done, failed, cancelled, running_for_last_time };

  /// Calls the user's function. Returns the next deadline, if there is one.
  virtual std::optional<Deadline> fire() = 0;
  /// Destroys the user's function, so that what it captured is freed as soon as the timer is over.
  virtual void discard() noexcept = 0;

  void set_deadline(Deadline deadline) {
    deadline_.store(deadline.since_epoch, std::memory_order_relaxed);
    on_wall_clock_.store(deadline.on_wall_clock, std::memory_order_relaxed);
  }
  void wake_waiters() const;

  std::atomic<std::uint32_t> references_{2};
  std::atomic<Phase> phase_{Phase::scheduled};
  std::atomic<bool> awaited_{false};
  std::atomic<bool> on_wall_clock_{false};
  bool repeats_;
  std::atomic<Nanos> deadline_;
  const Clock* clock_ = nullptr;
  std::exception_ptr error_;
};

/// An owning pointer to a Timer, half the size of a `shared_ptr`.
class TimerPtr {
 public:
  TimerPtr() = default;
  /// Takes over one reference.
  explicit TimerPtr(Timer* timer) : timer_(timer) {}
  TimerPtr(const TimerPtr& other) : timer_(other.timer_) {
    if (timer_ != nullptr) timer_->retain();
  }
  TimerPtr(TimerPtr&& other) noexcept : timer_(std::exchange(other.timer_, nullptr)) {}
  TimerPtr& operator=(TimerPtr other) noexcept {
    std::swap(timer_, other.timer_);
    return *this;
  }
  ~TimerPtr() {
    if (timer_ != nullptr) timer_->release();
  }

  [[nodiscard]] Timer* get() const { return timer_; }
  Timer* operator->() const { return timer_; }
  explicit operator bool() const { return timer_ != nullptr; }

 private:
  Timer* timer_ = nullptr;
};

template <class Result>
class TimerWithResult : public Timer {
 public:
  [[no_unique_address]] std::conditional_t<std::is_void_v<Result>, std::monostate, std::optional<Result>>
      result;

 protected:
  TimerWithResult() : Timer(false) {}
};

template <class Function, class Result>
class OneShot final : public TimerWithResult<Result> {
 public:
  explicit OneShot(Function function) : function_(std::move(function)) {}
  OneShot(const OneShot&) = delete;
  OneShot& operator=(const OneShot&) = delete;
  // Every timer is run or cancelled before its last reference goes, and both call `discard`.
  ~OneShot() override {}  // NOLINT(modernize-use-equals-default): a union member deletes the default.

 private:
  std::optional<Deadline> fire() override {
    if constexpr (std::is_void_v<Result>) {
      function_();
    } else {
      this->result.emplace(function_());
    }
    return std::nullopt;
  }

  void discard() noexcept override { function_.~Function(); }

  union {
    Function function_;  // NOLINT(readability-identifier-naming)
  };
};

}  // namespace tickd::detail
