#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tickd {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Without the white space at either end.
std::string_view trim(std::string_view text);

/// With ASCII letters in lower case.
std::string lowercase(std::string_view text);

inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline bool is_alphanumeric(char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z'); }
inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80U; }
inline bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }
inline bool is_utf8_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

/// The pieces between separators, trimmed, without the empty ones.
std::vector<std::string_view> split_list(std::string_view text, char separator = ',');

/// In double quotes, and cut short if long: for showing a bad value in an error.
std::string quote(std::string_view text);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string_view> closest_match(std::string_view word,
                                              std::span<const std::string_view> candidates);

/// As `; did you mean "x"?`, or empty if no candidate is close.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

/// Reads 1/0, true/false, t/f, yes/no or on/off. Throws InvalidValue.
bool parse_boolean(std::string_view text);

/// Reads a whole number from `min` to `max`. Throws InvalidValue.
std::int64_t parse_integer(std::string_view text, std::int64_t min, std::int64_t max);

/// The index of `text` among `keywords`, in any letter case. Throws InvalidValue.
std::size_t parse_keyword(std::string_view text, std::span<const std::string_view> keywords);

}  // namespace tickd
