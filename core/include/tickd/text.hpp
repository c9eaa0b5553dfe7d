#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tickd {

/// Without the white space at either end.
std::string_view trim(std::string_view text);

/// With ASCII letters in lower case.
std::string lowercase(std::string_view text);

inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// In double quotes, and cut short if long: for showing a bad value in an error.
std::string quote(std::string_view text);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string_view> closest_match(std::string_view word,
                                              std::span<const std::string_view> candidates);

/// Reads 1/0, true/false, t/f, yes/no or on/off. Throws InvalidValue.
bool parse_boolean(std::string_view text);

/// Reads a whole number from `min` to `max`. Throws InvalidValue.
std::int64_t parse_integer(std::string_view text, std::int64_t min, std::int64_t max);

/// The index of `text` among `keywords`, in any letter case. Throws InvalidValue.
std::size_t parse_keyword(std::string_view text, std::span<const std::string_view> keywords);

}  // namespace tickd
