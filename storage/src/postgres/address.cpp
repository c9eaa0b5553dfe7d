#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "postgres/libpq.hpp"
#include "postgres/postgres.hpp"
#include "tickd/text.hpp"

namespace tickd::postgres {
namespace {

/// libpq would take the rest of such a password for the host or the database, and print it.
bool has_bare_password(std::string_view url) {
  const std::string_view rest = url.substr(url.find("://") + 3);
  const std::string_view before_values = rest.substr(0, rest.find('=', rest.find('?', rest.find('@'))));
  const std::size_t at = before_values.rfind('@');
  if (at == std::string_view::npos) return false;
  const std::string_view user = rest.substr(0, at);
  const bool is_in_parameter = user.find("?user=") != std::string_view::npos ||
                               user.find("password=") != std::string_view::npos ||
                               user.find("&user=") != std::string_view::npos;
  return !is_in_parameter && user.find_first_of("@/") != std::string_view::npos;
}

}  // namespace

std::string without_secrets(const std::string& url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://"))
    throw Error("db: give the path of a SQLite file, or a URL that starts with postgresql://");
  PQconninfoOption* options = has_bare_password(url) ? nullptr : pq().conninfoParse(url.c_str(), nullptr);
  if (options == nullptr) {
    throw Error(
        "db: the URL cannot be read, or has an unknown parameter; in a password, write % @ and / as %25, %40 "
        "and %2F");
  }
  std::map<std::string, std::string> parts;
  for (const PQconninfoOption* option = options; option->keyword != nullptr; ++option) {
    if (option->val != nullptr) parts[option->keyword] = option->val;
  }
  pq().conninfoFree(options);
  const std::string user = parts["user"].empty() ? "" : parts["user"] + '@';
  const std::string& host = parts["host"];
  const std::string port = split_list(parts["port"]).empty() ? "" : parts["port"];
  // A folder, an IPv6 address or a list cannot stand before the path as it is.
  if (host.find_first_of("/:,") != std::string::npos)
    return fmt::format("postgresql://{}/{}?host={}{}", user, parts["dbname"], host,
                       port.empty() ? "" : "&port=" + port);
  return fmt::format("postgresql://{}{}{}/{}", user, host, port.empty() ? "" : ':' + port, parts["dbname"]);
}

}  // namespace tickd::postgres
