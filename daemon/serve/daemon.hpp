#pragma once

#include "tickd/config/settings.hpp"

namespace tickd {

/// Runs the tasks until a signal stops it, and returns the exit status. A reload executes `arguments` again
/// in its place. Throws Error if it cannot start.
int serve(const Settings& settings, const std::vector<std::string>& arguments);

}  // namespace tickd
