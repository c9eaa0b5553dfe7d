#include "timers/timer_queue.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace tickd {
namespace {

/// A bucket this small is sorted rather than split again.
constexpr std::size_t kFewEnoughToSort = 32;

/// Timers that are due together lie far apart in memory, so they are fetched this far ahead of their turn.
constexpr std::size_t kPrefetchAhead = 16;

}  // namespace

bool TimerQueue::is_later(const Straggler& a, const Straggler& b) {
  return std::tie(a.entry.key, a.arrival) > std::tie(b.entry.key, b.arrival);
}

void TimerQueue::push(Nanos deadline, detail::TimerPtr timer) {
  if (size_ >= purge_at_) purge();
  Entry entry{.key = static_cast<Key>(deadline.count()), .timer = std::move(timer)};
  if (entry.key >= base_) {
    add_to_bucket(std::move(entry));
  } else {
    stragglers_.push_back({.entry = std::move(entry), .arrival = ++arrivals_});
    std::ranges::push_heap(stragglers_, is_later);
  }
  ++size_;
}

detail::TimerPtr TimerQueue::pop_due(Nanos now) {
  const auto limit = static_cast<Key>(now.count());
  if (next_ready_ == ready_.size() && stragglers_.empty()) refill(limit);
  if (next_ready_ < ready_.size() &&
      (stragglers_.empty() || ready_[next_ready_].key <= stragglers_[0].entry.key)) {
    if (ready_[next_ready_].key > limit) return {};
    --size_;
    __builtin_prefetch(ready_[std::min(next_ready_ + kPrefetchAhead, ready_.size() - 1)].timer.get(), 1);
    return std::move(ready_[next_ready_++].timer);
  }
  if (stragglers_.empty() || stragglers_[0].entry.key > limit) return {};
  --size_;
  std::ranges::pop_heap(stragglers_, is_later);
  detail::TimerPtr timer = std::move(stragglers_.back().entry.timer);
  stragglers_.pop_back();
  return timer;
}

void TimerQueue::cancel_all() {
  for (const Bucket& bucket : buckets_) {
    for (const Entry& entry : bucket.entries) entry.timer->cancel();
  }
  for (std::size_t at = next_ready_; at < ready_.size(); ++at) ready_[at].timer->cancel();
  for (const Straggler& late : stragglers_) late.entry.timer->cancel();
}

std::optional<Nanos> TimerQueue::earliest() const {
  if (empty()) return std::nullopt;
  Key key = next_ready_ < ready_.size() ? ready_[next_ready_].key : std::numeric_limits<Key>::max();
  if (!stragglers_.empty()) key = std::min(key, stragglers_[0].entry.key);
  if (key > base_) key = buckets_[first_bucket().value_or(0)].least;
  return Nanos{static_cast<Nanos::rep>(key)};
}

std::optional<std::size_t> TimerQueue::first_bucket() const {
  for (std::size_t level = 0; level < kLevels; ++level) {
    if (occupied_[level] != 0)
      return (level * kDigits) + static_cast<unsigned>(std::countr_zero(occupied_[level]));
  }
  return std::nullopt;
}

void TimerQueue::add_to_bucket(Entry entry) {
  const unsigned level =
      (63U - static_cast<unsigned>(std::countl_zero((entry.key ^ base_) | 1U))) / kDigitBits;
  const Key digit = (entry.key >> (level * kDigitBits)) % kDigits;
  occupied_[level] |= Key{1} << digit;
  Bucket& bucket = buckets_[(std::size_t{level} * kDigits) + digit];
  bucket.least = std::min(bucket.least, entry.key);
  bucket.greatest = std::max(bucket.greatest, entry.key);
  bucket.entries.push_back(std::move(entry));
}

void TimerQueue::mark_empty(std::size_t bucket) {
  occupied_[bucket / kDigits] &= ~(Key{1} << (bucket % kDigits));
  std::vector<Entry>& entries = buckets_[bucket].entries;
  entries.clear();
  if (entries.capacity() > 2 * kFewEnoughToSort) entries.shrink_to_fit();
  buckets_[bucket].least = std::numeric_limits<Key>::max();
  buckets_[bucket].greatest = 0;
}

void TimerQueue::refill(Key now) {
  while (const std::optional<std::size_t> index = first_bucket()) {
    Bucket& bucket = buckets_[*index];
    if (bucket.least > now) return;
    if (bucket.entries.size() > kFewEnoughToSort && bucket.least != bucket.greatest) {
      base_ = bucket.least;
      for (Entry& entry : bucket.entries) add_to_bucket(std::move(entry));
      mark_empty(*index);
      continue;
    }
    base_ = bucket.greatest;
    ready_.swap(bucket.entries);
    next_ready_ = 0;
    // An insertion sort: stable, with no buffer, and one pass where all keys are equal.
    for (std::size_t sorted = 0; sorted < ready_.size(); ++sorted) {
      if (sorted < kPrefetchAhead) __builtin_prefetch(ready_[sorted].timer.get(), 1);
      for (std::size_t at = sorted; at > 0 && ready_[at].key < ready_[at - 1].key; --at) {
        std::swap(ready_[at], ready_[at - 1]);
      }
    }
    mark_empty(*index);
    return;
  }
}

bool TimerQueue::is_cancelled(const Entry& entry) { return entry.timer->state() == TimerState::cancelled; }

bool TimerQueue::looks_stale(const std::vector<Entry>& entries) {
  constexpr std::size_t kSample = 32;
  const std::size_t stride =
      (entries.size() / kSample) | 1U;  // Odd, so as not to fall in step with a pattern.
  for (std::size_t at = 0; at < entries.size(); at += stride) {
    if (is_cancelled(entries[at])) return true;
  }
  return false;
}

void TimerQueue::purge() {
  for (std::size_t index = 0; index < buckets_.size(); ++index) {
    std::vector<Entry>& entries = buckets_[index].entries;
    if (!looks_stale(entries)) continue;
    size_ -= std::erase_if(entries, is_cancelled);
    if (entries.empty()) mark_empty(index);
  }
  size_ -= std::erase_if(stragglers_, [](const Straggler& late) { return is_cancelled(late.entry); });
  std::ranges::make_heap(stragglers_, is_later);
  purge_at_ = std::max(kFewestToPurge, size_ + (size_ / 2));
}

}  // namespace tickd
