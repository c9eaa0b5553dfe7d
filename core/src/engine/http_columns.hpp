#pragma once

#include "tickd/engine/task.hpp"

// The columns of an HTTP call. Each function throws InvalidValue, whose text repeats no secret.
namespace tickd {

std::string parse_url(std::string_view text);
std::string parse_method(std::string_view text);
std::vector<Header> parse_headers(std::string_view json);

}  // namespace tickd
