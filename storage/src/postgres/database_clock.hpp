#pragma once

#include <atomic>

#include "postgres/connection.hpp"

namespace tickd::postgres {

/// The database's wall clock, carried on by this machine's steady one. It errs on the late side.
class DatabaseClock final : public Clock {
 public:
  explicit DatabaseClock(Connection& connection) { set_by(connection); }

  [[nodiscard]] WallTime wall() const override {
    return WallTime{steady().time_since_epoch() + offset_.load()};
  }
  [[nodiscard]] SteadyTime steady() const override { return std::chrono::steady_clock::now(); }

  /// The server read its clock between the question and the answer. An offset that fits that is kept, so a
  /// slow answer does no harm.
  void set_by(Connection& connection) {
    const Nanos asked = steady().time_since_epoch();
    const Nanos told = connection.read_clock().time_since_epoch();
    const Nanos least = told - steady().time_since_epoch();
    if (const Nanos offset = offset_; offset < least || offset > told - asked) offset_ = least;
  }

 private:
  std::atomic<Nanos> offset_{Nanos::min()};
};

}  // namespace tickd::postgres
