#pragma once

#include <atomic>
#include <string_view>

#include <sys/types.h>

#include "tickd/descriptor.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// A small process that ends a node's jobs by the deadline of its lease, which a daemon that has been killed
/// or frozen cannot do. Any thread may call these.
class Warden {
 public:
  /// Forks one and returns the line to it. Call it before there are threads. Throws Error.
  static Descriptor start();

  /// With no line, it does nothing.
  explicit Warden(Descriptor line) : line_(std::move(line)) {}

  void set_deadline(SteadyTime deadline);
  [[nodiscard]] bool is_overdue() const { return std::chrono::steady_clock::now() > deadline_.load(); }

  /// Before a job's spawn, with no pid, and again after it.
  void watch(std::string_view run_key, pid_t pid) const;
  void let_go(std::string_view run_key) const;

  [[nodiscard]] bool has_died() const { return has_died_; }

  /// For a reload. There is none if it has died.
  [[nodiscard]] Descriptor copy_line() const;

 private:
  Descriptor line_;
  std::atomic<bool> has_died_ = false;
  std::atomic<SteadyTime> deadline_ = SteadyTime::max();
};

}  // namespace tickd
