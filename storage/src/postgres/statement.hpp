#pragma once

#include "postgres/connection.hpp"

namespace tickd::postgres {

std::unique_ptr<sql::Statement> make_statement(Connection& connection, const std::string& text);

}  // namespace tickd::postgres
