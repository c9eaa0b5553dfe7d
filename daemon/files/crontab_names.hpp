#pragma once

#include "ops/sync.hpp"

namespace tickd {

/// A short name from what a command does: `cd /srv && php artisan schedule:run` gives `artisan-schedule-run`.
std::string name_for_command(std::string_view command);

/// Names each crontab line after the row that it was last time, however lines have been edited or moved, even
/// to another file. Any other gets a free name, which does not depend on the order of the lines. A line that
/// would run beside its twin from another file adds an error.
void name_crontab_entries(std::vector<TaskSet>& sets, Database& store, const SyncOptions& options,
                          Remarks& remarks);

}  // namespace tickd
