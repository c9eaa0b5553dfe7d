#include "serve/poll_timer.hpp"

#include <sys/inotify.h>

namespace tickd {

PollTimer::PollTimer(boost::asio::io_context& io, std::filesystem::path task_file, Nanos interval)
    : task_file_(std::move(task_file)), interval_(interval), events_(io) {
  const int descriptor = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  if (descriptor < 0) return;
  events_.assign(descriptor);
  // Not IN_MODIFY on the folder: every write to the state file would be an event.
  inotify_add_watch(descriptor, task_file_.parent_path().c_str(), IN_CREATE | IN_MOVE | IN_DELETE);
  watch_files();
  await_events();
}

/// Again after each event, since the names may lead to new files.
void PollTimer::watch_files() {
  for (const char* suffix : {"", "-wal"}) {
    inotify_add_watch(events_.native_handle(), (task_file_.string() + suffix).c_str(), IN_MODIFY);
  }
}

void PollTimer::await_events() {
  events_.async_read_some(boost::asio::buffer(buffer_),
                          [this](boost::system::error_code error, std::size_t /*size*/) {
                            if (error) return;
                            last_event_ = std::chrono::steady_clock::now();
                            watch_files();
                            await_events();
                          });
}

SteadyTime PollTimer::next_poll() const {
  constexpr Nanos kShortestGap = std::chrono::microseconds{250};
  return last_poll_ + std::min(interval_, std::max(kShortestGap, (last_poll_ - last_event_) / 2));
}

}  // namespace tickd
