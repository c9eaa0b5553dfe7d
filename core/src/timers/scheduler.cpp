#include "tickd/timers/scheduler.hpp"

#include <algorithm>
#include <cstdio>

#include "timers/pool.hpp"

namespace tickd {
namespace {

using ErrorHandler = std::function<void(std::exception_ptr)>;

void print_error(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    std::fprintf(stderr, "tickd: a scheduled call threw: %s\n", known.what());
  } catch (...) {
    std::fputs("tickd: a scheduled call threw\n", stderr);
  }
}

/// A repeating timer.
class Series final : public detail::Timer {
 public:
  /// Gives the next deadline, from the last one and the time at which its call started.
  using Rule = std::function<std::optional<Deadline>(const Clock&, Deadline, WallTime)>;

  /// `on_error` belongs to the pool, which outlives every call.
  Series(Scheduler::Call call, Rule rule, const ErrorHandler& on_error)
      : Timer(true), call_(std::move(call)), rule_(std::move(rule)), on_error_(on_error) {}

 private:
  std::optional<Deadline> fire() override {
    const WallTime started = clock().wall();
    try {
      call_();
    } catch (...) {
      on_error_ ? on_error_(std::current_exception()) : print_error(std::current_exception());
    }
    return rule_(clock(), deadline(), started);
  }

  void discard() noexcept override {
    call_ = nullptr;
    rule_ = nullptr;
  }

  Scheduler::Call call_;
  Rule rule_;
  const ErrorHandler& on_error_;
};

class CronTrigger final : public Trigger {
 public:
  CronTrigger(const Cron& cron, Zone zone) : cron_(cron), zone_(zone) {}

  std::optional<WallTime> next(WallTime now, const std::optional<LastRun>& last) override {
    const WallTime after = last ? std::max(now, last->scheduled) : now;
    const std::optional<Instant> fire = cron_.next_after(std::chrono::floor<Duration>(after), zone_);
    if (!fire) return std::nullopt;
    return WallTime{Delay(fire->time_since_epoch()).nanos()};
  }

 private:
  Cron cron_;
  Zone zone_;
};

void require_positive(Delay period) {
  if (period.nanos() <= Nanos::zero()) throw InvalidValue("a period must be longer than zero");
}

}  // namespace

Scheduler::Scheduler(SchedulerOptions options) : pool_(std::make_shared<Pool>(std::move(options))) {}

Scheduler::~Scheduler() {
  if (!pool_->is_stopping()) shutdown(pool_->options().shutdown_limit);
}

detail::TimerPtr Scheduler::submit(detail::Timer* timer, When when) {
  const Clock& clock = *pool_->options().clock;
  timer->prepare(clock, when.resolve(clock));
  detail::TimerPtr for_future(timer);
  pool_->add(detail::TimerPtr(timer));
  return for_future;
}

ScheduledFuture Scheduler::schedule_at_fixed_rate(When first, Delay period, Call call) {
  require_positive(period);
  const auto rule = [period](const Clock& clock, Deadline last, WallTime started) {
    // A late call stands for every time before its start, and one more call for those that passed during it.
    const Nanos now = last.now(clock);
    const Nanos latest = last.since_epoch +
                         (std::max(now - last.since_epoch, Nanos::zero()) / period.nanos() * period.nanos());
    const bool passed_during_call = latest > last.since_epoch && now - latest <= clock.wall() - started;
    return Deadline{.since_epoch = passed_during_call ? latest : period.added_to(latest),
                    .on_wall_clock = last.on_wall_clock};
  };
  return ScheduledFuture(submit(new Series(std::move(call), rule, pool_->options().on_error), first));
}

ScheduledFuture Scheduler::schedule_with_fixed_delay(When first, Delay delay, Call call) {
  require_positive(delay);
  const auto rule = [delay](const Clock& clock, Deadline, WallTime) {
    return When(delay.nanos()).resolve(clock);
  };
  return ScheduledFuture(submit(new Series(std::move(call), rule, pool_->options().on_error), first));
}

ScheduledFuture Scheduler::schedule(const Cron& cron, Zone zone, Call call) {
  return schedule(std::make_unique<CronTrigger>(cron, zone), std::move(call));
}

ScheduledFuture Scheduler::schedule(std::unique_ptr<Trigger> trigger, Call call) {
  const std::optional<WallTime> first = trigger->next(pool_->options().clock->wall(), std::nullopt);
  if (!first) return schedule(Nanos::zero(), [] {});  // A series of no runs is simply done.
  auto rule = [trigger = std::shared_ptr(std::move(trigger))](const Clock& clock, Deadline last,
                                                              WallTime started) {
    const LastRun run{.scheduled = WallTime{last.since_epoch}, .started = started, .ended = clock.wall()};
    const std::optional<WallTime> next = trigger->next(run.ended, run);
    return next ? std::optional(When(*next).resolve(clock)) : std::nullopt;
  };
  return ScheduledFuture(
      submit(new Series(std::move(call), std::move(rule), pool_->options().on_error), *first));
}

bool Scheduler::shutdown(Delay limit) { return pool_->shutdown(limit); }

void Scheduler::run_due() { pool_->run_due(); }

std::optional<Nanos> Scheduler::time_until_due() const { return pool_->time_until_due(); }

}  // namespace tickd
