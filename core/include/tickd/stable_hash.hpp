#pragma once

#include <cstdint>
#include <string_view>

namespace tickd {

/// A hash that is the same on every machine and in every release. State files hold its results, so changing
/// it would reschedule every task.
class StableHash {
 public:
  constexpr StableHash& add(std::uint64_t value) {
    state_ = (state_ ^ value) * kMultiplier;
    state_ ^= state_ >> 32U;
    return *this;
  }

  constexpr StableHash& add(std::string_view text) {
    for (const char c : text) add(static_cast<unsigned char>(c));
    return add(text.size());
  }

  [[nodiscard]] constexpr std::uint64_t value() const { return state_; }

 private:
  static constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  std::uint64_t state_ = kMultiplier;
};

}  // namespace tickd
