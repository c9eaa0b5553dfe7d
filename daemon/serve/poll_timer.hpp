#pragma once

#include <filesystem>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include "tickd/timers/clock.hpp"

namespace tickd {

/// Says when to look for edits: every so often, and much sooner after a file event. The event comes before
/// its commit can be seen, and none follows, so the looks start at once and thin out.
class PollTimer {
 public:
  PollTimer(boost::asio::io_context& io, std::filesystem::path task_file, Nanos interval);

  /// False if the system has no file events to spare.
  [[nodiscard]] bool hears_events() const { return events_.is_open(); }

  [[nodiscard]] SteadyTime next_poll() const;
  void polled(SteadyTime now) { last_poll_ = now; }

 private:
  void watch_files();
  void await_events();

  std::filesystem::path task_file_;
  Nanos interval_;
  boost::asio::posix::stream_descriptor events_;
  std::array<char, 4096> buffer_{};
  SteadyTime last_event_;
  SteadyTime last_poll_;
};

}  // namespace tickd
