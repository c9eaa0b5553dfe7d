#include "web/exchange.hpp"

#include <charconv>

#include "ops/json_forms.hpp"

namespace tickd::web {
namespace {

std::optional<std::string> decoded(std::string_view text, char plus) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at] == '+' ? plus : text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (digits.size() < 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
        return std::nullopt;
      at += 2;
    }
    plain += static_cast<char>(byte);
  }
  return is_utf8(plain) && plain.find('\0') == std::string::npos ? std::optional(plain) : std::nullopt;
}

}  // namespace

Response error_response(unsigned status, std::string_view message, std::string_view field) {
  const auto add_error = [&](JsonObject& error) {
    error.add("message", message);
    error.add("field", field);
  };
  return {.status = status,
          .body = json_object([&](JsonObject& object) { object.key("error") += json_object(add_error); })};
}

bool read_target(std::string_view target, Request& request) {
  const std::string_view path = target.substr(0, target.find('?'));
  for (const std::string_view segment : split_list(path, '/')) {
    const std::optional<std::string> text = decoded(segment, '+');
    if (!text) return false;
    request.path.push_back(*text);
  }
  for (const std::string_view pair :
       split_list(target.substr(std::min(target.size(), path.size() + 1)), '&')) {
    const std::string_view name = pair.substr(0, pair.find('='));
    const std::optional<std::string> value =
        decoded(pair.substr(std::min(pair.size(), name.size() + 1)), ' ');
    if (!value) return false;
    request.query[std::string(name)] = *value;
  }
  return path.starts_with('/');
}

}  // namespace tickd::web
