#pragma once

#include "tickd/storage/cluster.hpp"

// The way in from the rest of the library. In a build without libpq, each of these throws Error.
namespace tickd::postgres {

/// The user, hosts and database of a URL, and nothing else. Throws Error, which repeats none of the URL.
std::string without_secrets(const std::string& url);

/// Creates or upgrades the tables. Of several that call it at once, one does the work.
void migrate(const std::string& url);

void check_usable(const std::string& url);
std::unique_ptr<Database> inspect(const std::string& url);

}  // namespace tickd::postgres
