#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "tickd/timers/timer.hpp"

namespace tickd {

/// Timers of one clock, in exact deadline order, with ties in order of arrival. Not thread-safe.
///
/// A binary heap of a million timers misses the cache at most levels of every pop. This is a radix heap: a
/// push appends to the bucket named by the highest digit in which the deadline differs from `base_`, and a
/// bucket is split or sorted only once its first timer is due. Cancelled timers stay until they are due or
/// the queue grows.
class TimerQueue {
 public:
  void push(Nanos deadline, detail::TimerPtr timer);

  /// The earliest timer, if it is due at `now`. It may be a cancelled one.
  detail::TimerPtr pop_due(Nanos now);

  /// Cancels every timer, and leaves them in place.
  void cancel_all();

  [[nodiscard]] std::optional<Nanos> earliest() const;
  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  using Key = std::uint64_t;
  static constexpr unsigned kDigitBits = 6;
  static constexpr unsigned kDigits = 64;
  static constexpr unsigned kLevels = 11;
  static constexpr std::size_t kFewestToPurge = 1024;

  struct Entry {
    Key key = 0;
    detail::TimerPtr timer;
  };
  struct Bucket {
    std::vector<Entry> entries;
    Key least = std::numeric_limits<Key>::max();
    Key greatest = 0;
  };
  struct Straggler {
    Entry entry;
    std::uint64_t arrival = 0;
  };

  static bool is_later(const Straggler& a, const Straggler& b);
  [[nodiscard]] std::optional<std::size_t> first_bucket() const;
  void add_to_bucket(Entry entry);
  void mark_empty(std::size_t bucket);
  void refill(Key now);
  static bool is_cancelled(const Entry& entry);
  /// Goes by a sample, since looking at a timer costs a cache miss.
  static bool looks_stale(const std::vector<Entry>& entries);
  void purge();

  Key base_ = 0;  // No bucket holds a key below this; `ready_` and `stragglers_` hold none above it.
  std::array<Bucket, std::size_t{kLevels} * kDigits> buckets_;
  std::array<std::uint64_t, kLevels> occupied_{};
  std::vector<Entry> ready_;  // Sorted, and taken from `next_ready_` on.
  std::size_t next_ready_ = 0;
  std::vector<Straggler> stragglers_;  // A binary heap of what arrived with a key below `base_`.
  std::uint64_t arrivals_ = 0;
  std::size_t size_ = 0;
  std::size_t purge_at_ = kFewestToPurge;
};

}  // namespace tickd
