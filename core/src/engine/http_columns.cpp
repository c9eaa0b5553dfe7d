#include "engine/http_columns.hpp"

#include <fmt/core.h>

#include "engine/json_columns.hpp"
#include "tickd/error.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

constexpr std::array<std::string_view, 7> kMethods{"GET",   "HEAD",   "POST",   "PUT",
                                                   "PATCH", "DELETE", "OPTIONS"};

bool is_token_character(char c) {
  return is_alphanumeric(c) || std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
}

void check_host_and_port(std::string_view authority) {
  if (std::ranges::count(authority, '@') > 1)
    throw InvalidValue("has a second @; in a user name or password, write it as %40");
  const std::string_view host = authority.substr(authority.rfind('@') + 1);
  if (host.empty() || host.front() == ':') throw InvalidValue("has no host");
  const std::size_t colon = host.find(':', host.front() == '[' ? host.find(']') : 0);
  if (colon == std::string_view::npos) return;
  try {
    parse_integer(host.substr(colon + 1), 1, 65535);
  } catch (const InvalidValue&) {
    throw InvalidValue(
        "the port is not a number from 1 to 65535; in a password, write / ? and # as %2F, %3F and %23");
  }
}

/// Splits `Bearer ${TOKEN}` into its pieces. `$${` is a plain `${`.
std::vector<Header::Piece> split_value(const std::string& name, std::string_view value) {
  std::vector<Header::Piece> pieces(1);
  while (!value.empty()) {
    if (!value.starts_with("${")) {
      const std::size_t length = value.starts_with("$${") ? 3 : 1;
      pieces.back().text += length == 3 ? "${" : value.substr(0, 1);
      value.remove_prefix(length);
      continue;
    }
    const std::size_t close = value.find('}');
    const std::string_view variable = value.substr(2, close - 2);
    if (close == std::string_view::npos || variable.empty() ||
        !std::ranges::all_of(variable, [](char c) { return is_alphanumeric(c) || c == '_'; })) {
      throw InvalidValue(name + ": write a variable as ${NAME}, or a plain ${ as $${");
    }
    pieces.back().variable = variable;
    pieces.emplace_back();
    value.remove_prefix(close + 1);
  }
  return pieces;
}

}  // namespace

std::string parse_url(std::string_view text) {
  const std::size_t scheme_end = text.find("://");
  const std::string scheme = lowercase(text.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos || (scheme != "http" && scheme != "https")) {
    throw InvalidValue("must start with http:// or https://");
  }
  if (std::ranges::any_of(text, [](char c) { return c == ' ' || is_control(c); })) {
    throw InvalidValue("holds a space or a line break; write a space as %20");
  }
  if (text.find("${") != std::string_view::npos)
    throw InvalidValue("variables work only in headers; write a plain ${ as %24%7B");
  const std::string_view rest = text.substr(scheme_end + 3);
  check_host_and_port(rest.substr(0, rest.find_first_of("/?#")));
  return std::string(text);
}

std::string parse_method(std::string_view text) {
  return std::string(kMethods[parse_keyword(text, kMethods)]);
}

std::vector<Header> parse_headers(std::string_view json) {
  std::vector<Header> headers;
  for (const auto& [name, value] : parse_flat_object(json)) {
    if (name.empty() || !std::ranges::all_of(name, is_token_character)) {
      throw InvalidValue(fmt::format("the name of header {} is empty, or holds a space, colon or line break",
                                     headers.size() + 1));
    }
    if (!value) throw InvalidValue(name + " is null; use a string");
    if (!Header::can_hold(*value))
      throw InvalidValue(name + " holds a line break or another control character");
    if (equal_ignoring_case(name, "Content-Length") || equal_ignoring_case(name, "Transfer-Encoding")) {
      throw InvalidValue(name + " follows from input; leave it out");
    }
    headers.push_back({.name = name, .value = split_value(name, *value)});
  }
  return headers;
}

bool Header::can_hold(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return is_control(c) && c != '\t'; });
}

}  // namespace tickd
