#pragma once

#include "tickd/engine/task.hpp"

// The columns that hold JSON. Each function throws InvalidValue.
namespace tickd {

/// Numbers and booleans come as their text.
std::vector<Variable> parse_flat_object(std::string_view json);

std::vector<std::string> parse_argv(std::string_view json);
std::vector<Variable> parse_env(std::string_view json);

}  // namespace tickd
