#pragma once

#include <filesystem>

#include "tickd/descriptor.hpp"
#include "tickd/timers/clock.hpp"

namespace tickd {

/// Says when to look for edits: every so often, and much sooner after a file event. The event comes before
/// its commit can be seen, and none follows, so the looks start at once and thin out.
class PollTimer {
 public:
  PollTimer(std::filesystem::path task_file, Nanos interval);

  /// Becomes readable on a file event. Negative if the system has none to spare.
  [[nodiscard]] int descriptor() const { return events_.get(); }
  void read_events();

  [[nodiscard]] SteadyTime next_poll() const;
  void polled(SteadyTime now) { last_poll_ = now; }

 private:
  void watch_files();

  std::filesystem::path task_file_;
  Nanos interval_;
  Descriptor events_;
  SteadyTime last_event_;
  SteadyTime last_poll_;
};

}  // namespace tickd
