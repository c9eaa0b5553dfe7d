#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

// Printing for people. Users' text cannot drive the terminal, and colour appears only on one.
namespace tickd {

enum class Colour : std::uint8_t {
  plain = 0,
  bold = 1,
  faint = 2,
  red = 31,
  green = 32,
  yellow = 33,
  cyan = 36
};

/// Nothing if standard output is not a terminal.
std::optional<std::size_t> terminal_width();

/// For standard output. `text` must be printable already.
void append_coloured(std::string& out, std::string_view text, Colour colour);

/// One line, to standard output.
void say(std::string_view line, Colour colour = Colour::plain);
/// One line, to standard error.
void tell(std::string_view line, Colour colour = Colour::plain) noexcept;

/// A job's output: byte for byte, but that a terminal is given no control codes.
void print_job_output(std::string_view bytes);

/// Shows how far work has got, on a terminal, once it has taken long enough to wonder.
class ProgressLine {
 public:
  explicit ProgressLine(std::string_view doing) : doing_(doing) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// A `total` of 0 is not known.
  void show(std::size_t done, std::size_t total);

 private:
  std::string_view doing_;
  std::chrono::steady_clock::time_point next_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds{300};
  bool is_shown_ = false;
};

}  // namespace tickd
