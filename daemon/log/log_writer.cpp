#include "log/log_writer.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include <poll.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <unistd.h>

#include "tickd/error.hpp"

namespace tickd {
namespace {

constexpr std::size_t kMostWaiting = std::size_t{8} * 1024 * 1024;
constexpr std::chrono::seconds kWaitAtExit{2};

}  // namespace

/// Outlives the writer if its thread is stuck.
struct LogWriter::Shared {
  void pump(const Destination& destination) {
    std::string lines;
    std::unique_lock lock(mutex);
    while (!closing || !waiting.empty()) {
      changed.wait(lock, [this] { return closing || !waiting.empty(); });
      lines.swap(waiting);
      lock.unlock();
      destination(lines);
      lines.clear();
      lock.lock();
    }
    finished = true;
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::string waiting;
  std::size_t dropped = 0;
  bool closing = false;
  bool finished = false;
};

LogWriter::Destination LogWriter::standard_error() {
  return [](std::string_view lines) {
    while (!lines.empty()) {
      const ssize_t written = ::write(STDERR_FILENO, lines.data(), lines.size());
      if (written >= 0) {
        lines.remove_prefix(static_cast<std::size_t>(written));
      } else if (errno == EAGAIN || errno == EINTR) {
        pollfd writable{.fd = STDERR_FILENO, .events = POLLOUT};
        poll(&writable, 1, -1);
      } else {
        return;  // The reader has gone, and there is nowhere to say so.
      }
    }
  };
}

LogWriter::Destination LogWriter::rotating_file(const std::string& path, std::size_t size,
                                                std::size_t files) {
  std::shared_ptr<spdlog::sinks::sink> sink;
  try {
    sink = std::make_shared<spdlog::sinks::rotating_file_sink_st>(path, size, files);
  } catch (const spdlog::spdlog_ex& error) {
    throw Error(std::string("log_file: ") + error.what());
  }
  sink->set_formatter(std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::utc, ""));
  return [sink, failing = false](std::string_view lines) mutable {
    try {
      while (!lines.empty()) {
        const std::string_view line = lines.substr(0, lines.find('\n') + 1);
        sink->log({{}, {}, "", spdlog::level::info, line});
        lines.remove_prefix(line.size());
      }
      sink->flush();
      failing = false;
    } catch (const spdlog::spdlog_ex& error) {
      if (!std::exchange(failing, true)) standard_error()(fmt::format("tickd: log_file: {}\n", error.what()));
    }
  };
}

LogWriter::LogWriter(Destination destination)
    : shared_(std::make_shared<Shared>()),
      thread_([shared = shared_, destination = std::move(destination)] { shared->pump(destination); }) {}

LogWriter::~LogWriter() {
  std::unique_lock lock(shared_->mutex);
  shared_->closing = true;
  shared_->changed.notify_all();
  const bool finished = shared_->changed.wait_for(lock, kWaitAtExit, [this] { return shared_->finished; });
  lock.unlock();
  finished ? thread_.join() : thread_.detach();
}

void LogWriter::write(std::string_view lines) {
  {
    const std::scoped_lock lock(shared_->mutex);
    if (shared_->waiting.size() >= kMostWaiting) {
      shared_->dropped += static_cast<std::size_t>(std::ranges::count(lines, '\n'));
      return;
    }
    shared_->waiting += lines;
  }
  shared_->changed.notify_all();
}

std::size_t LogWriter::take_dropped() {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->waiting.size() < kMostWaiting / 2 ? std::exchange(shared_->dropped, 0) : 0;
}

}  // namespace tickd
