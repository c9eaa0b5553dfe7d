#include "sqlite/poll_timer.hpp"

#include <array>

#include <sys/inotify.h>

namespace tickd {

PollTimer::PollTimer(std::filesystem::path task_file, Nanos interval)
    : task_file_(std::move(task_file)),
      interval_(interval),
      events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  // Not IN_MODIFY on the folder: every write to the state file would be an event.
  inotify_add_watch(events_.get(), task_file_.parent_path().c_str(), IN_CREATE | IN_MOVE | IN_DELETE);
  watch_files();
}

/// Again after each event, since the names may lead to new files.
void PollTimer::watch_files() {
  for (const char* suffix : {"", "-wal"})
    inotify_add_watch(events_.get(), (task_file_.string() + suffix).c_str(), IN_MODIFY);
}

void PollTimer::read_events() {
  std::array<char, 4096> events{};
  if (read(events_.get(), events.data(), events.size()) <= 0) return;
  last_event_ = std::chrono::steady_clock::now();
  watch_files();
}

SteadyTime PollTimer::next_poll() const {
  constexpr Nanos kShortestGap = std::chrono::microseconds{250};
  return last_poll_ + std::min(interval_, std::max(kShortestGap, (last_poll_ - last_event_) / 2));
}

}  // namespace tickd
