#pragma once

#include "tickd/config/settings.hpp"

namespace tickd {

/// Runs the tasks until a signal stops it, and returns the exit status. Throws Error if it cannot start.
int serve(const Settings& settings);

}  // namespace tickd
