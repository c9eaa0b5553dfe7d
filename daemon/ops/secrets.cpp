#include "ops/secrets.hpp"

#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "http/redactor.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::string_view kMask = "***";

std::string without_password(std::string_view url) {
  // Up to the last @ anywhere, since an unescaped password may hold a slash.
  const std::size_t scheme = url.find("://");
  const std::size_t at = url.rfind('@');
  if (scheme == std::string_view::npos || at == std::string_view::npos || at < scheme)
    return std::string(url);
  const std::size_t start = scheme + 3;
  const std::size_t colon = url.find(':', start);
  if (colon > at && url.find('/', start) < at) return std::string(url);
  return fmt::format("{}{}{}", url.substr(0, colon < at ? colon + 1 : start), kMask, url.substr(at));
}

bool sounds_secret(std::string_view name) {
  const std::string lower = lowercase(name);
  return std::ranges::any_of(std::array{"pass", "pwd", "secret", "token", "key", "auth", "credential"},
                             [&](const char* part) { return lower.find(part) != std::string::npos; });
}

std::string without_secret_parameters(std::string url) {
  for (std::size_t start = url.find('?'); start != std::string::npos; start = url.find('&', start + 1)) {
    const std::size_t end = std::min(url.find('&', start + 1), url.size());
    const std::size_t equals = url.find('=', start);
    if (equals < end && sounds_secret(url.substr(start, equals - start)))
      url.replace(equals + 1, end - equals - 1, kMask);
  }
  return url;
}

std::string masked_url(std::string_view text) {
  const std::string url = without_secret_parameters(without_password(text));
  std::string shown;
  const char* rest = url.c_str();
  for (const std::string_view token : tokens_in(url))
    (shown += std::string_view(std::exchange(rest, token.end()), token.begin())) += kMask;
  return shown + rest;
}

bool is_secret(Column column, const std::string& name, const std::string& value) {
  const std::string lower = lowercase(name);
  if (column == Column::headers)
    return lower != "content-type" && lower != "accept" && value.find("${") == std::string::npos;
  return sounds_secret(name);
}

std::string masked_object(Column column, std::string_view text) {
  using Json = nlohmann::ordered_json;
  Json object = Json::parse(
      text, [](int depth, Json::parse_event_t, Json&) { return depth < 2; }, /*allow_exceptions=*/false);
  if (!object.is_object()) return std::string(kMask);
  for (const auto& [name, value] : object.items()) {
    if (value.is_null()) continue;
    if (is_secret(column, name, value.dump())) {
      value = kMask;
    } else if (value.is_string()) {
      value = without_password(value.get<std::string>());
    }
  }
  return object.dump();
}

}  // namespace

std::string masked(Column column, std::string_view value) {
  if (trim(value).empty()) return std::string(value);
  if (info(column).kind == ValueKind::json_object) return masked_object(column, value);
  return column == Column::url ? masked_url(value) : std::string(value);
}

}  // namespace tickd
