#include "serve/event_loop.hpp"

#include <fcntl.h>

namespace tickd {

void EventLoop::watch(int descriptor, std::function<void()> on_readable) {
  if (descriptor < 0) return;
  await(watches_.emplace_back(Watch{.descriptor = {io_, fcntl(descriptor, F_DUPFD_CLOEXEC, 0)},
                                    .on_readable = std::move(on_readable)}));
}

void EventLoop::await(Watch& watch) {
  watch.descriptor.async_wait(boost::asio::posix::descriptor_base::wait_read,
                              [&watch](boost::system::error_code error) {
                                if (error) return;
                                watch.on_readable();
                                await(watch);
                              });
}

void EventLoop::handle_events(SteadyTime deadline) {
  // A job that floods its pipe gets this many turns before the schedule has one.
  constexpr int kHandlersInTurn = 64;
  if (deadline > std::chrono::steady_clock::now()) {
    if (!alarm_at_ || deadline < *alarm_at_) set_alarm(deadline);
    io_.run_one();
  }
  for (int turn = 0; turn < kHandlersInTurn && io_.poll_one() > 0;) ++turn;
}

void EventLoop::set_alarm(SteadyTime at) {
  alarm_at_ = at;
  alarm_.expires_at(at);
  alarm_.async_wait([this](boost::system::error_code cancelled) {
    if (!cancelled) alarm_at_.reset();
  });
}

}  // namespace tickd
