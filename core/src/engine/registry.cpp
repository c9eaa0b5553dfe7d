#include "tickd/engine/registry.hpp"

#include <limits>
#include <mutex>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::string_view kPrefix = "TIMER_";

using Futures = boost::unordered_flat_map<TaskId, ScheduledFuture>;

void cancel_each(const Futures& futures) {
  for (const auto& [id, future] : futures) future.cancel();
}

}  // namespace

TimerKey TimerKey::parse(std::string_view text) {
  if (!text.starts_with(kPrefix)) throw InvalidValue(quote(text) + " is not of the form TIMER_<id>");
  return parse_integer(text.substr(kPrefix.size()), std::numeric_limits<TaskId>::min(),
                       std::numeric_limits<TaskId>::max());
}

std::string TimerKey::to_string() const { return std::string(kPrefix) + std::to_string(id_); }

// Cancelling destroys users' functions, which may call back into the registry, so it happens outside the
// lock.
struct Registry::Map {
  Futures replace(Futures with) {
    const std::scoped_lock lock(mutex);
    return std::exchange(futures, std::move(with));
  }

  std::mutex mutex;
  Futures futures;
};

Registry::Registry(Scheduler& scheduler) : scheduler_(scheduler), map_(std::make_unique<Map>()) {}

Registry::~Registry() { cancel_all(); }

ScheduledFuture Registry::start(const Entry& entry) {
  if (const auto* cron = std::get_if<CronSchedule>(&entry.schedule)) {
    return scheduler_.schedule(cron->cron, cron->zone, entry.call);
  }
  const auto& rate = std::get<FixedRate>(entry.schedule);
  return scheduler_.schedule_at_fixed_rate(rate.first, rate.period, entry.call);
}

void Registry::load_all(std::span<const Entry> entries) {
  Futures loaded;
  loaded.reserve(entries.size());
  try {
    for (const Entry& entry : entries) std::exchange(loaded[entry.key.id()], start(entry)).cancel();
  } catch (...) {
    cancel_each(loaded);
    throw;
  }
  cancel_each(map_->replace(std::move(loaded)));
}

ScheduledFuture Registry::set_cron(TimerKey key, const Cron& cron, Zone zone, Scheduler::Call call) {
  ScheduledFuture future = scheduler_.schedule(cron, zone, std::move(call));
  set(key, future);
  return future;
}

ScheduledFuture Registry::set_fixed_rate(TimerKey key, When first, Delay period, Scheduler::Call call) {
  ScheduledFuture future = scheduler_.schedule_at_fixed_rate(first, period, std::move(call));
  set(key, future);
  return future;
}

void Registry::set(TimerKey key, ScheduledFuture future) {
  {
    const std::scoped_lock lock(map_->mutex);
    std::swap(map_->futures[key.id()], future);
  }
  future.cancel();
}

std::size_t Registry::cancel(std::span<const TimerKey> keys) {
  std::size_t count = 0;
  for (const TimerKey key : keys) {
    std::unique_lock lock(map_->mutex);
    const auto found = map_->futures.find(key.id());
    if (found == map_->futures.end()) continue;
    const ScheduledFuture future = std::move(found->second);
    map_->futures.erase(found);
    lock.unlock();
    future.cancel();
    ++count;
  }
  return count;
}

void Registry::cancel_all() { cancel_each(map_->replace({})); }

std::optional<ScheduledFuture> Registry::find(TimerKey key) const {
  const std::scoped_lock lock(map_->mutex);
  const auto found = map_->futures.find(key.id());
  return found == map_->futures.end() ? std::nullopt : std::optional(found->second);
}

std::size_t Registry::size() const {
  const std::scoped_lock lock(map_->mutex);
  return map_->futures.size();
}

}  // namespace tickd
