#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/resource.h>
#include <sys/types.h>

#include "tickd/engine/runner.hpp"

namespace tickd {

/// What jobs take from the way the daemon was started, captured before the daemon changes any of it for
/// itself.
struct Heritage {
  static Heritage capture();

  std::vector<std::string> environment;  ///< Without tickd's own variables and systemd's.
  mode_t umask = 0;
  rlimit open_files{};
};

struct Account {
  std::string name;
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
  std::string home;
};

/// By name, or by number.
std::optional<Account> look_up_account(const std::string& name);

/// All that starting a job's process takes.
struct LaunchPlan {
  std::vector<std::string> argv;
  std::vector<std::string> candidates;  ///< The paths at which to try `argv[0]`.
  std::vector<const char*> inherited;   ///< Variables that stay in the Heritage,
  std::vector<std::string> variables;   ///< and the job's own.
  std::string folder;                   ///< Empty for the daemon's.
  std::optional<Account> account;
};

/// Throws Error if the job cannot be started. May block on an account look-up.
LaunchPlan plan_launch(const Job& job, const Heritage& heritage);

/// A variable as the job's process would have it, leaving `run_as` aside.
std::optional<std::string> job_variable(const Job& job, const Heritage& heritage, std::string_view name);

/// Differs for every run of every database.
std::string run_key(const Job& job);

}  // namespace tickd
