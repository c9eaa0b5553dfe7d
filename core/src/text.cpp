#include "tickd/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include "tickd/error.hpp"

namespace tickd {
namespace {

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min(
          {cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  return fmt::format("\"{}{}\"", text.substr(0, kLongest), text.size() > kLongest ? "..." : "");
}

std::optional<std::string_view> closest_match(std::string_view word,
                                              std::span<const std::string_view> candidates) {
  constexpr std::size_t kLongestWord = 256;
  const std::string typed = lowercase(word.substr(0, kLongestWord));
  std::optional<std::string_view> best;
  std::size_t best_distance = std::max<std::size_t>(2, typed.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(typed, lowercase(candidate));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates) {
  const std::optional<std::string_view> match = closest_match(word, candidates);
  return match ? fmt::format("; did you mean {}?", quote(*match)) : "";
}

std::vector<std::string_view> split_list(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    if (!trim(piece).empty()) pieces.push_back(trim(piece));
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
  }
  return pieces;
}

bool parse_boolean(std::string_view text) {
  static constexpr std::array<std::string_view, 10> kTrueThenFalse{"1", "0",   "true", "false", "t",
                                                                   "f", "yes", "no",   "on",    "off"};
  return parse_keyword(text, kTrueThenFalse) % 2 == 0;
}

std::int64_t parse_integer(std::string_view text, std::int64_t min, std::int64_t max) {
  text = trim(text);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const std::string_view rest(end, text.end());
  const bool is_whole = rest.empty() || (rest.starts_with(".0") &&
                                         rest.find_first_not_of('0', 1) ==
                                             std::string_view::npos);  // Some writers give 16 as 16.0.
  if (error != std::errc{} || !is_whole || value < min || value > max) {
    throw InvalidValue(fmt::format("{} is not a whole number from {} to {}", quote(text), min, max));
  }
  return value;
}

std::size_t parse_keyword(std::string_view text, std::span<const std::string_view> keywords) {
  text = trim(text);
  for (std::size_t i = 0; i < keywords.size(); ++i) {
    if (equal_ignoring_case(text, keywords[i])) return i;
  }
  throw InvalidValue(fmt::format("{} is not one of {}", quote(text), fmt::join(keywords, ", ")));
}

}  // namespace tickd
