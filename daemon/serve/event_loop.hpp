#pragma once

#include <list>
#include <optional>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "tickd/timers/clock.hpp"

namespace tickd {

/// The main thread's waiting.
class EventLoop {
 public:
  boost::asio::io_context& io() { return io_; }

  /// Calls `on_readable` whenever `descriptor` is, which stays the caller's.
  void watch(int descriptor, std::function<void()> on_readable);

  /// Handles what is ready, first waiting until `deadline` for something to be.
  void handle_events(SteadyTime deadline);

 private:
  struct Watch {
    boost::asio::posix::stream_descriptor descriptor;
    std::function<void()> on_readable;
  };

  static void await(Watch& watch);
  void set_alarm(SteadyTime at);

  boost::asio::io_context io_;
  boost::asio::steady_timer alarm_{io_};
  std::optional<SteadyTime> alarm_at_;
  std::list<Watch> watches_;
};

}  // namespace tickd
