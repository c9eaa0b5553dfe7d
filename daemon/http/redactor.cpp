#include "http/redactor.hpp"

#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include "tickd/escape.hpp"

namespace tickd {
namespace {

constexpr std::string_view kMark = "[secret]";

/// Anything shorter would match ordinary text.
constexpr std::size_t kShortestSecret = 4;

}  // namespace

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
