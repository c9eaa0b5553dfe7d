#pragma once

#include "ops/task_set.hpp"
#include "tickd/config/settings.hpp"

namespace tickd {

struct CrontabOptions {
  CrontabDialect dialect = CrontabDialect::cron;
  std::optional<bool> system;  ///< Whether lines have an account column, if the user has said.
  std::string run_as;          ///< For lines that have none.
};

/// Reads a crontab's text. Its entries have no names yet. Each bad line gives an error, and no entry.
TaskSet read_crontab(std::string_view text, const std::string& file_name, const CrontabOptions& options,
                     Remarks& remarks);

}  // namespace tickd
