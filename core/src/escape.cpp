#include "tickd/escape.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tickd {
namespace {

bool is_plain_ascii(char c) { return c >= ' ' && c <= '~'; }

/// The length of the control character or Unicode line break that `text` starts with, or 0.
std::size_t control_length(std::string_view text) {
  const auto byte = [&](std::size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
  };
  if ((byte(0) < ' ' && byte(0) != '\t') || byte(0) == 0x7F) return 1;
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) <= 0x9F) return 2;
  return text.starts_with("\u2028") || text.starts_with("\u2029") ? 3 : 0;
}

}  // namespace

void append_printable(std::string& out, std::string_view text) {
  if (std::ranges::all_of(text, is_plain_ascii)) {
    out += text;
    return;
  }
  while (!text.empty()) {
    const std::size_t length = control_length(text);
    if (length == 0) out += text.front();
    for (const char c : text.substr(0, length))
      out += c == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

std::string printable(std::string_view text) {
  std::string out;
  append_printable(out, text);
  return out;
}

bool is_utf8(std::string_view text) {
  try {
    return std::ranges::all_of(text, is_plain_ascii) || !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string json;
  append_json_string(json, text);
  return nlohmann::json::parse(json);
}

void append_json_string(std::string& out, std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_plain_ascii(c) && c != '"' && c != '\\'; })) {
    out += '"';
    out += text;
    out += '"';
  } else {
    out +=
        nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace tickd
