#include "tickd/timers/scheduler.hpp"

#include <atomic>
#include <bit>
#include <latch>
#include <random>

#include <gtest/gtest.h>
#include <pthread.h>
#include <rapidcheck/gtest.h>

#include "support/common.hpp"
#include "tickd/engine/registry.hpp"

namespace tickd::test {
namespace {

class SteppedScheduler : public testing::Test {
 protected:
  void advance(Nanos by) {
    clock.advance(by);
    scheduler.run_due();
  }

  Scheduler::Call record() {
    return [this] { calls.push_back(clock.now() - start); };
  }

  ManualClock clock;
  Instant start = clock.now();
  std::vector<Duration> calls;
  int errors = 0;
  Scheduler scheduler{
      {.max_threads = 0, .on_error = [this](const std::exception_ptr&) { ++errors; }, .clock = &clock}};
};

TEST_F(SteppedScheduler, OneShotRunsOnceAndNeverEarly) {
  const auto answer = scheduler.schedule(1s, [owned = std::make_unique<int>(42)] { return *owned; });
  advance(1s - 1ns);
  EXPECT_EQ(answer.state(), TimerState::scheduled);
  EXPECT_EQ(answer.time_until_next(), 1ns);
  advance(1ns);
  EXPECT_EQ(answer.get(), 42);
  EXPECT_EQ(answer.state(), TimerState::done);
  EXPECT_FALSE(answer.cancel());
}

TEST_F(SteppedScheduler, LargeAndOverAlignedCapturesAreKeptWhole) {
  struct alignas(256) Wide {
    std::array<int, 100> numbers{};
  };
  const auto result = scheduler.schedule(0s, [wide = Wide{{7}}] {
    return std::pair(std::bit_cast<std::uintptr_t>(&wide) % 256, wide.numbers[0]);
  });
  advance(0s);
  EXPECT_THAT(result.get(), testing::Pair(0, 7));
}

TEST_F(SteppedScheduler, PastTimesRunAtOnceAndHugeDelaysNever) {
  scheduler.schedule(start - 1h, record());
  scheduler.schedule(std::chrono::hours::min(), record());
  scheduler.schedule(std::chrono::hours::max(), record());
  scheduler.schedule(std::chrono::duration<double>(1e300), record());
  scheduler.schedule(Instant::max(), record());
  scheduler.schedule_at_fixed_rate(0s, std::chrono::years::max(), record());
  advance(0s);
  advance(std::chrono::years{100});
  EXPECT_THAT(calls, ElementsAre(0s, 0s, 0s));
}

TEST_F(SteppedScheduler, FutureCarriesTheExceptionOrTheCancellation) {
  const auto failing = scheduler.schedule(0s, [] { throw std::out_of_range("boom"); });
  const auto resource = std::make_shared<int>();
  const auto cancelled = scheduler.schedule(0s, [resource] {});
  EXPECT_TRUE(cancelled.cancel());
  EXPECT_EQ(resource.use_count(), 1);
  advance(0s);
  EXPECT_THROW(failing.get(), std::out_of_range);
  EXPECT_THROW(cancelled.get(), Cancelled);
}

TEST_F(SteppedScheduler, FixedRateKeepsItsPhaseAndCoalescesAStall) {
  scheduler.schedule_at_fixed_rate(5s, 10s, record());
  for (const Duration by : {6s, 9s, 41s, 8s, 1s}) advance(by);
  EXPECT_THAT(calls, ElementsAre(6s, 15s, 56s, 65s));
}

TEST_F(SteppedScheduler, FixedRateMakesUpOnceForASlowCall) {
  scheduler.schedule_at_fixed_rate(0s, 10s, [&] {
    record()();
    if (calls.size() == 1) clock.advance(35s);
  });
  advance(0s);
  advance(5s);
  EXPECT_THAT(calls, ElementsAre(0s, 35s, 40s));
}

TEST_F(SteppedScheduler, FixedDelayCountsFromTheEnd) {
  const auto series = scheduler.schedule_with_fixed_delay(start + 1s, 10s, [&] { clock.advance(3s); });
  advance(1s);
  EXPECT_EQ(series.time_until_next(), 10s);
}

TEST_F(SteppedScheduler, AThrowDoesNotEndItsSeries) {
  const auto series = scheduler.schedule_at_fixed_rate(1s, 1s, [] { throw std::runtime_error("boom"); });
  advance(1s);
  advance(1s);
  EXPECT_EQ(errors, 2);
  EXPECT_EQ(series.state(), TimerState::scheduled);
}

TEST_F(SteppedScheduler, OnlyCalendarTimesFollowAClockStep) {
  const auto delayed = scheduler.schedule(1h, [] {});
  scheduler.schedule(Cron::parse("@hourly"), Zone(), record());
  clock.step(150min);
  advance(0s);
  advance(30min);
  EXPECT_THAT(calls, ElementsAre(150min, 3h));
  EXPECT_EQ(delayed.time_until_next(), 30min);
}

TEST_F(SteppedScheduler, TriggerIsToldOfTheLastRunAndCanEndTheSeries) {
  struct Once final : Trigger {
    explicit Once(std::optional<LastRun>& into) : seen(into) {}
    std::optional<WallTime> next(WallTime now, const std::optional<LastRun>& last) override {
      seen = last;
      return last ? std::nullopt : std::optional(now + 1s);
    }
    std::optional<LastRun>& seen;
  };
  std::optional<LastRun> seen;
  const auto series = scheduler.schedule(std::make_unique<Once>(seen), [&] { clock.advance(5s); });
  advance(2s);
  EXPECT_EQ(seen.value().scheduled, start + 1s);
  EXPECT_EQ(seen.value().started, start + 2s);
  EXPECT_EQ(seen.value().ended, start + 7s);
  EXPECT_EQ(series.state(), TimerState::done);
}

TEST_F(SteppedScheduler, RegistryReplacesAndCancelsByKey) {
  Registry registry(scheduler);
  const std::vector<Registry::Entry> entries{
      {.key = 1, .schedule = Registry::CronSchedule{.cron = Cron::parse("* * * * *")}, .call = record()},
      {.key = 2, .schedule = Registry::FixedRate{.first = 1s, .period = 1h}, .call = record()}};
  const auto stale = registry.set_fixed_rate(9, 1s, 1s, record());
  registry.load_all(entries);
  EXPECT_EQ(stale.state(), TimerState::cancelled);

  const ScheduledFuture replaced = registry.find(TimerKey::parse("TIMER_2")).value();
  registry.set_cron(2, Cron::parse("*/2 * * * *"), Zone(), record());
  EXPECT_EQ(replaced.state(), TimerState::cancelled);
  advance(1min);
  EXPECT_EQ(registry.cancel(std::vector<TimerKey>{1, 7}), 1U);
  advance(1min);
  registry.cancel_all();
  advance(1h);
  EXPECT_THAT(calls, ElementsAre(1min, 2min));
  EXPECT_EQ(registry.size(), 0U);
  EXPECT_EQ(TimerKey(7).to_string(), "TIMER_7");
}

RC_GTEST_PROP(Scheduler, FiresInDeadlineThenArrivalOrder, (std::uint32_t seed)) {
  std::mt19937_64 random(seed);
  ManualClock clock;
  Scheduler scheduler({.max_threads = 0, .clock = &clock});
  using Place = std::pair<WallTime, int>;
  std::map<Place, ScheduledFuture> pending;
  std::vector<Place> fired;
  const auto spread = std::uint64_t{2} << (random() % 40);
  const auto offset = [&] { return Nanos(random() % spread) - Nanos(spread / 4); };
  for (int arrival = 0; arrival < 1500; ++arrival) {
    const Place place{clock.wall() + offset(), arrival};
    pending[place] = scheduler.schedule(place.first, [&fired, place] { fired.push_back(place); });
    if (random() % 3 == 0)
      pending.extract(pending.lower_bound({place.first - Nanos(spread / 8), 0})).mapped().cancel();
    if (random() % (1 + (seed % 1500)) != 0) continue;
    clock.step(offset());
    scheduler.run_due();
    std::vector<Place> due;
    while (!pending.empty() && pending.begin()->first.first <= clock.wall())
      due.push_back(pending.extract(pending.begin()).key());
    RC_ASSERT(std::exchange(fired, {}) == due);
  }
}

TEST(ThreadedScheduler, WakesForAnEarlierDeadlineOnANamedThread) {
  Scheduler scheduler({.thread_name = "billing"});
  scheduler.schedule(1h, [] {});
  const auto deadline = std::chrono::steady_clock::now() + 20ms;
  const auto seen = scheduler.schedule(deadline, [] {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    return std::pair(std::chrono::steady_clock::now(), std::string(name.data()));
  });
  EXPECT_GE(seen.get().first, deadline);
  EXPECT_EQ(seen.get().second, "billing-1");
}

TEST(ThreadedScheduler, PoolGrowsForBlockedCallsUpToItsSize) {
  std::latch release(1);
  std::atomic<int> started = 0;
  Scheduler scheduler({.max_threads = 8});
  std::vector<ScheduledFuture> futures(9);
  for (ScheduledFuture& future : futures) {
    future = scheduler.schedule(0s, [&] {
      ++started;
      release.wait();
    });
  }
  EXPECT_TRUE(eventually([&] { return started == 8; }));
  EXPECT_FALSE(futures.back().wait_for(50ms));
  EXPECT_EQ(started, 8);
  release.count_down();
  for (const ScheduledFuture& future : futures) future.get();
}

TEST(ThreadedScheduler, CancelLetsARunningCallFinish) {
  std::latch release(1);
  std::atomic<int> finished = 0;
  Scheduler scheduler;
  const auto series = scheduler.schedule_at_fixed_rate(0s, 1ms, [&] {
    release.wait();
    ++finished;
  });
  EXPECT_TRUE(eventually([&] { return series.state() == TimerState::running; }));
  EXPECT_TRUE(series.cancel());
  release.count_down();
  series.wait();
  EXPECT_EQ(finished, 1);
  EXPECT_EQ(series.state(), TimerState::cancelled);
}

TEST(ThreadedScheduler, ShutdownWaitsUpToItsLimitThenRefusesWork) {
  const auto release = std::make_shared<std::latch>(1);
  Scheduler scheduler;
  const auto stuck = scheduler.schedule(0s, [release] { release->wait(); });
  const auto later = scheduler.schedule(1h, [] {});
  EXPECT_TRUE(eventually([&] { return stuck.state() == TimerState::running; }));
  EXPECT_FALSE(scheduler.shutdown(10ms));
  EXPECT_EQ(later.state(), TimerState::cancelled);
  EXPECT_THROW(scheduler.schedule(0s, [] {}), Error);
  release->count_down();
  EXPECT_TRUE(scheduler.shutdown(30s));
  EXPECT_EQ(stuck.state(), TimerState::done);
}

TEST(ThreadedScheduler, EachTimerIsRunOrCancelledWhenThreadsRace) {
  constexpr int kEach = 20'000;
  std::atomic<int> settled = 0;
  Scheduler scheduler;
  Registry registry(scheduler);
  const auto race = [&] {
    for (int i = 0; i < kEach; ++i) {
      const auto future = scheduler.schedule(i % 50 * 1us, [&] { ++settled; });
      registry.set_fixed_rate(i % 7, 0s, 1ms, [] {});
      if (i % 2 == 0 && future.cancel()) ++settled;
    }
  };
  {
    const std::array threads{std::jthread(race), std::jthread(race), std::jthread(race)};
  }
  EXPECT_TRUE(eventually([&] { return settled >= 3 * kEach; }));
  EXPECT_TRUE(scheduler.shutdown(30s));
  EXPECT_EQ(settled, 3 * kEach);
  EXPECT_EQ(registry.size(), 7U);
}

}  // namespace
}  // namespace tickd::test
