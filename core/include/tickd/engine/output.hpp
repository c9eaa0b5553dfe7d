#pragma once

#include <cstdint>
#include <string>

namespace tickd {

/// What a job printed: all of it, or its start and its end.
struct Output {
  std::string bytes;
  std::size_t cut_at = 0;
  std::uint64_t cut_bytes = 0;  ///< How many are missing at `cut_at`.

  [[nodiscard]] std::uint64_t printed() const { return bytes.size() + cut_bytes; }

  /// All that is kept after the first `seen` bytes printed, with a mark where any are missing.
  [[nodiscard]] std::string text(std::uint64_t seen = 0) const;
};

/// Keeps the start and the end of a stream, in bounded memory.
class OutputCapture {
 public:
  explicit OutputCapture(std::size_t limit) : head_limit_(limit / 2), tail_limit_(limit - (limit / 2)) {}

  /// Goes on from what another capture had kept. For an empty one.
  void resume(const Output& earlier);
  void append(std::string_view bytes);
  [[nodiscard]] Output so_far() const;

 private:
  std::size_t head_limit_;
  std::size_t tail_limit_;
  std::string head_;
  std::string tail_;
  std::uint64_t total_ = 0;
};

}  // namespace tickd
