#include "http/redactor.hpp"

#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include "tickd/escape.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::string_view kMark = "[secret]";

/// Anything shorter would match ordinary text.
constexpr std::size_t kShortestSecret = 4;

}  // namespace

std::vector<std::string_view> tokens_in(std::string_view url) {
  std::vector<std::string_view> tokens;
  for (std::size_t at = url.find_first_of("/?", url.find("://") + 3); at != std::string_view::npos;) {
    const std::size_t end = url.find_first_of("/?&=#", at + 1);
    const std::string_view piece = url.substr(at + 1, end - at - 1);
    if (piece.size() >= (std::ranges::any_of(piece, is_digit) ? kShortestToken : 2 * kShortestToken))
      tokens.push_back(piece);
    at = end;
  }
  return tokens;
}

void Redactor::add_secret(std::string secret) {
  if (secret.size() < kShortestSecret) return;
  std::string json;
  append_json_string(json, secret);
  json = json.substr(1, json.size() - 2);
  for (std::string form : {boost::replace_all_copy(json, "/", "\\/"), json, std::move(secret)}) {
    if (std::ranges::count(secrets_, form) == 0) secrets_.push_back(std::move(form));
  }
  std::ranges::sort(secrets_, std::greater{}, &std::string::size);
}

std::string Redactor::clean(std::string text) const {
  for (const std::string& secret : secrets_) boost::replace_all(text, secret, kMark);
  return text;
}

/// Where the longest end of `held_` begins that a secret could continue, or that lies inside one.
std::size_t Redactor::open_ending() const {
  std::size_t cut = held_.size() - std::min(held_.size(), secrets_.front().size() - 1);
  for (const std::string& secret : secrets_) {
    cut = std::min(cut, held_.find(secret, cut - std::min(cut, secret.size() - 1)));
  }
  return cut;
}

std::string Redactor::pass(std::string_view bytes) {
  if (secrets_.empty()) return std::string(bytes);
  held_ += bytes;
  const std::size_t safe = open_ending();
  std::string passed = clean(held_.substr(0, safe));
  held_.erase(0, safe);
  return passed;
}

std::string Redactor::rest() { return clean(std::exchange(held_, {})); }

}  // namespace tickd
