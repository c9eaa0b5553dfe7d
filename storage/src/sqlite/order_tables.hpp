#pragma once

#include "sqlite/connection.hpp"
#include "tickd/engine/pause.hpp"
#include "tickd/engine/summons.hpp"

// Reads what people tell the daemon in the task file: `tickd_pauses` and `tickd_requests`.
namespace tickd::sqlite {

std::vector<Pause> read_pauses(Connection& connection);

/// In order. One whose time cannot be read seems to be from 1970.
std::vector<Summons> read_requests(Connection& connection, std::int64_t after_id, std::size_t limit);

}  // namespace tickd::sqlite
