#pragma once

#include <string>
#include <vector>

namespace tickd {

inline constexpr std::size_t kShortestToken = 8;

/// Webhooks keep their token in the path or the query, with nothing to mark it but its looks.
std::vector<std::string_view> tokens_in(std::string_view url);

/// Takes secrets out of a stream: servers echo requests, above all in their error pages.
class Redactor {
 public:
  void add_secret(std::string secret);

  /// Returns what is safe so far. What may be the start of a secret is held back for the next call.
  std::string pass(std::string_view bytes);

  /// For a whole text.
  [[nodiscard]] std::string clean(std::string text) const;

  /// Ends the stream.
  std::string rest();

 private:
  [[nodiscard]] std::size_t open_ending() const;

  std::vector<std::string> secrets_;  // Longest first, since one may hold another.
  std::string held_;
};

}  // namespace tickd
