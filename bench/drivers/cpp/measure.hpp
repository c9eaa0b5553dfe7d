#pragma once

#include <algorithm>
#include <chrono>
#include <string>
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

struct Figure {
  std::string_view key;
  double value = 0;
};

/// A driver's `main`: prints the one figure that `measure` makes of the arguments.
inline int report(Figure (*measure)(const std::vector<std::string>&), int argc, char** argv) {
  try {
    const auto [key, value] = measure({argv, argv + argc});
    fmt::print("{{\"{}\": {}}}\n", key, value);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace bench
