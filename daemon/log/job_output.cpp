#include "log/job_output.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace tickd {
namespace {

/// A longer line is logged in pieces.
constexpr std::size_t kLongestLine = 8192;

}  // namespace

void JobOutput::append(std::string_view bytes) {
  logger_.append(bytes);
  capture_.append(bytes);
  if (listener_ != nullptr && !bytes.empty()) listener_->job_printed(run_);
}

Output JobOutput::take() {
  logger_.finish();
  listener_ = nullptr;
  return std::exchange(capture_, OutputCapture(0)).so_far();
}

OutputLogger::OutputLogger(Log& log, Speaker speaker)
    : log_(log), speaker_(std::move(speaker)), refilled_at_(std::chrono::steady_clock::now()) {}

void OutputLogger::refill() {
  const auto seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::steady_clock::now() - refilled_at_);
  refilled_at_ += seconds;
  allowance_ = std::min(kBurst, allowance_ + (seconds.count() * kPerSecond));
}

void OutputLogger::append(std::string_view bytes) {
  if (!log_.shows(Level::info) || speaker_.run == 0) return;
  refill();
  while (!bytes.empty() && allowance_ > 0) {
    const std::string_view piece = bytes.substr(0, std::min(bytes.find('\n'), kLongestLine - line_.size()));
    line_ += piece;
    bytes.remove_prefix(piece.size());
    if (bytes.empty()) return;
    if (bytes.front() == '\n') bytes.remove_prefix(1);
    log_line();
  }
  left_out_ += bytes.size();
}

void OutputLogger::finish() {
  if (!line_.empty()) log_line();
  log_left_out();
}

void OutputLogger::log_line() {
  log_left_out();
  if (line_.ends_with('\r')) line_.pop_back();
  log_.write({.kind = "output",
              .subject = Subject{.id = speaker_.task_id, .name = speaker_.task},
              .message = line_,
              .output_of = speaker_.run});
  allowance_ -= kLineCost + std::ssize(line_);
  line_.clear();
}

void OutputLogger::log_left_out() {
  if (left_out_ == 0) return;
  const std::string message = fmt::format("run {} printed too fast; {} bytes are left out of the log",
                                          speaker_.run, std::exchange(left_out_, 0));
  log_.write({.level = Level::warning,
              .kind = "notice",
              .subject = Subject{.id = speaker_.task_id, .name = speaker_.task},
              .message = message});
}

}  // namespace tickd
