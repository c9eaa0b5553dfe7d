#pragma once

#include "ops/task_set.hpp"

namespace tickd {

/// A short name from what a command does: `cd /srv && php artisan schedule:run` gives `artisan-schedule-run`.
std::string name_for_command(std::string_view command);

/// Names each line after the row among `owned` that it was last time, however lines have been moved or
/// edited. Any other gets a free name, which does not depend on the order of the lines.
void name_crontab_entries(TaskSet& set, const std::vector<TaskId>& owned, RowSource& rows);

}  // namespace tickd
