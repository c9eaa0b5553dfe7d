#include "cli/terminal.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tickd/escape.hpp"

namespace tickd {
namespace {

bool is_capable_terminal(int descriptor) {
  const char* term = std::getenv("TERM");
  return isatty(descriptor) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

bool takes_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return is_capable_terminal(descriptor) && (refusal == nullptr || *refusal == '\0');
}

std::string painted(std::string_view text, Colour colour) {
  return fmt::format("\033[{}m{}\033[0m", static_cast<int>(colour), text);
}

}  // namespace

std::optional<std::size_t> terminal_width() {
  constexpr std::size_t kUsualWidth = 80;
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

void append_coloured(std::string& out, std::string_view text, Colour colour) {
  static const bool coloured = takes_colour(STDOUT_FILENO);
  if (coloured && colour != Colour::plain) {
    out += painted(text, colour);
  } else {
    out += text;
  }
}

void say(std::string_view line, Colour colour) {
  std::string out;
  append_coloured(out, printable(line), colour);
  fmt::print("{}\n", out);
}

void tell(std::string_view line, Colour colour) noexcept {
  std::fflush(stdout);
  const std::string text = printable(line);
  std::fprintf(
      stderr, "%s\n",
      (colour != Colour::plain && takes_colour(STDERR_FILENO) ? painted(text, colour) : text).c_str());
}

void print_job_output(std::string_view bytes) {
  if (isatty(STDOUT_FILENO) == 0) fmt::print("{}", std::exchange(bytes, {}));
  while (!bytes.empty()) {
    const std::string_view line = bytes.substr(0, bytes.find_first_of("\t\r\n"));
    fmt::print("{}{}", printable(line), bytes.substr(line.size(), 1));
    bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  }
  std::fflush(stdout);
}

ProgressLine::~ProgressLine() {
  if (is_shown_) std::fputs("\r\033[K", stderr);
}

void ProgressLine::show(std::size_t done, std::size_t total) {
  constexpr std::size_t kStepsPerLook = 256;
  if (done % kStepsPerLook != 0 || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds{100};
  if (!is_capable_terminal(STDERR_FILENO)) return;
  is_shown_ = true;
  fmt::print(stderr, "\r{}: {}{}\033[K", doing_, total == 0 ? done : done * 100 / total,
             total == 0 ? "" : "%");
}

}  // namespace tickd
