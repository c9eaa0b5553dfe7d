#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "tickd/schedule/cron.hpp"

// Matching cron fields against a plain calendar, which has no zones, gaps or repeated hours.
namespace tickd::cron_calendar {

/// The first matching reading at or after `from`.
std::optional<std::chrono::local_seconds> first_match(const CronFields& fields,
                                                      std::chrono::local_seconds from);

/// The number of matching readings in [`from`, `to`).
std::int64_t count_matches(const CronFields& fields, std::chrono::local_seconds from,
                           std::chrono::local_seconds to);

}  // namespace tickd::cron_calendar
