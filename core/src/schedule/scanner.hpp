#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "tickd/text.hpp"

namespace tickd {

/// Takes pieces off the front of a text. A piece that is not there takes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// Takes `word`, in any letter case.
  bool take(std::string_view word) {
    if (!equal_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  template <class Predicate>
  std::string_view take_while(Predicate matches) {
    const std::string_view piece(rest_.begin(), std::ranges::find_if_not(rest_, matches));
    rest_.remove_prefix(piece.size());
    return piece;
  }

  std::string_view take_digits() { return take_while(is_digit); }

  std::string_view take_letters() {
    return take_while([](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); });
  }

  void skip_spaces() {
    take_while([](char c) { return c == ' ' || c == '\t'; });
  }

  /// Takes a number of exactly `width` digits.
  std::optional<int> take_number(std::size_t width) {
    const std::string_view digits = rest_.substr(0, width);
    if (digits.size() != width || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
    int value = 0;
    for (const char digit : digits) value = (value * 10) + (digit - '0');
    rest_.remove_prefix(width);
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace tickd
