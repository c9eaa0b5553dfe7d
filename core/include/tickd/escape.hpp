#pragma once

#include <string>
#include <string_view>

// Users' text stays text, wherever it is printed.
namespace tickd {

/// Appends `text` with control characters spelt out, so that it cannot start a line or drive a terminal.
void append_printable(std::string& out, std::string_view text);
std::string printable(std::string_view text);

bool is_utf8(std::string_view text);

/// Bytes that are not UTF-8 become U+FFFD.
std::string as_utf8(std::string_view text);

/// Appends `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

}  // namespace tickd
