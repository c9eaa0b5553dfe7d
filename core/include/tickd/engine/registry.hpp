#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>

#include "tickd/engine/task_id.hpp"
#include "tickd/timers/scheduler.hpp"

namespace tickd {

/// The handle `TIMER_<id>`. It holds only the number, since a million strings would double the registry.
class TimerKey {
 public:
  TimerKey(TaskId id) : id_(id) {}  // NOLINT(google-explicit-constructor)

  /// Reads `TIMER_<id>`. Throws InvalidValue.
  static TimerKey parse(std::string_view text);

  [[nodiscard]] TaskId id() const { return id_; }
  [[nodiscard]] std::string to_string() const;

 private:
  TaskId id_;
};

/// A thread-safe map from `TIMER_<id>` to ScheduledFuture. Setting a key cancels the timer that it had.
/// The scheduler must outlive the registry, whose destructor cancels all.
class Registry {
 public:
  struct CronSchedule {
    Cron cron;
    Zone zone{};
  };
  struct FixedRate {
    When first;
    Delay period;
  };
  struct Entry {
    TimerKey key;
    std::variant<CronSchedule, FixedRate> schedule;
    Scheduler::Call call;
  };

  explicit Registry(Scheduler& scheduler);
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry();

  /// Makes `entries` the whole content. If one cannot be scheduled, throws and leaves the content as it was.
  void load_all(std::span<const Entry> entries);

  ScheduledFuture set_cron(TimerKey key, const Cron& cron, Zone zone, Scheduler::Call call);
  ScheduledFuture set_fixed_rate(TimerKey key, When first, Delay period, Scheduler::Call call);

  /// For any other kind of timer.
  void set(TimerKey key, ScheduledFuture future);

  /// Cancels and forgets these keys. Returns how many were there.
  std::size_t cancel(std::span<const TimerKey> keys);
  bool cancel(TimerKey key) { return cancel({&key, 1}) == 1; }
  void cancel_all();

  [[nodiscard]] std::optional<ScheduledFuture> find(TimerKey key) const;
  [[nodiscard]] std::size_t size() const;

 private:
  struct Map;
  ScheduledFuture start(const Entry& entry);

  Scheduler& scheduler_;
  std::unique_ptr<Map> map_;
};

}  // namespace tickd
