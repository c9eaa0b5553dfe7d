#pragma once

#include "sql/query.hpp"
#include "tickd/engine/pause.hpp"
#include "tickd/engine/summons.hpp"

// Reads what people tell the daemon in the task file: `tickd_pauses` and `tickd_requests`.
namespace tickd::sql {

std::vector<Pause> read_pauses(Connection& connection);

/// Up to `limit` of those that meet `condition`, in which ?1 is `value`; in order. One whose time cannot be
/// read seems to be from 1970.
std::vector<Summons> read_requests(Connection& connection, std::string_view condition, std::int64_t value,
                                   std::size_t limit);

}  // namespace tickd::sql
