#pragma once

#include "cli/command.hpp"
#include "files/crontab_reader.hpp"

// For the commands that read crontabs.
namespace tickd {

inline Flag system_flag() {
  return {.name = "system", .help = "Each line of a crontab names an account, as in /etc/crontab"};
}

inline CrontabOptions crontab_options(const Invocation& invocation) {
  return {.dialect = invocation.settings.dialect,
          .system = invocation.choice("system"),
          .run_as = invocation.flag("run-as").value_or("")};
}

}  // namespace tickd
