#pragma once

#include "tickd/config/settings.hpp"

namespace tickd {

/// Reads a JSON object of settings, comments allowed. Throws Error on a key that is unknown or repeated.
NamedValues read_config_file(const std::filesystem::path& path);

}  // namespace tickd
