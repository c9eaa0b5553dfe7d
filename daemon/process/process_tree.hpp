#pragma once

#include <map>
#include <set>

#include "process/proc.hpp"

namespace tickd {

/// Set for each job to a value that no other run has. Its descendants inherit it, and can be found by it.
inline constexpr std::string_view kRunKeyVariable = "TICKD_RUN_KEY";

/// The machine's processes at one moment, read once however many jobs are looked for.
class ProcessSnapshot {
 public:
  ProcessSnapshot() : processes_(living_processes()) {}

  /// The job's own process: the earliest that carries its key, if that leads a session as a job does.
  std::optional<ProcessId> find_job(std::string_view run_key);

  /// Adds to `members` all that descend from one of them, are in the session of `root`, or carry the run's
  /// key; and takes out those that have ended. A process that detaches itself keeps one of these ties unless
  /// it sheds all three.
  void trace(std::set<ProcessId>& members, ProcessId root, std::string_view run_key);

 private:
  const std::string& run_key_of(pid_t pid);

  std::vector<ProcessInfo> processes_;
  std::map<pid_t, std::string> run_keys_;
};

}  // namespace tickd
