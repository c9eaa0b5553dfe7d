#pragma once

#include <algorithm>
#include <chrono>
#include <string_view>
#include <vector>

#include <fmt/core.h>

namespace bench {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

inline double p99_microseconds(std::vector<Clock::duration> delays) {
  std::ranges::sort(delays);
  return std::chrono::duration<double, std::micro>(delays.at(delays.size() * 99 / 100)).count();
}

/// A driver's whole output.
inline void report(std::string_view key, double value) { fmt::print("{{\"{}\": {}}}\n", key, value); }

}  // namespace bench
