#pragma once

#include <atomic>

#include "process/launch_plan.hpp"
#include "tickd/descriptor.hpp"

namespace tickd {

struct SpawnRequest {
  const LaunchPlan& plan;
  const Heritage& heritage;
  std::string_view input;
  Descriptor cgroup;  ///< Its `cgroup.procs`, if the job has one.
  /// The child puts its pid here before it can exit, so that whoever reaps it can tell whose it was.
  std::atomic<pid_t>& pid;
};

/// Starts a process in a session of its own, and returns the pipe that has its standard output and error.
/// Blocks until the exec. Throws Error, saying what could not be done; a child that failed is left for the
/// reaper.
Descriptor spawn(const SpawnRequest& request);

}  // namespace tickd
