#pragma once

#include <span>

namespace tickd {

/// Runs the command that `arguments` names, reports any error, and returns the exit status.
int dispatch(std::span<char*> arguments);

}  // namespace tickd
