#pragma once

#include <deque>
#include <filesystem>
#include <vector>

#include "tickd/descriptor.hpp"

namespace tickd {

/// A cgroup for each job, which no descendant can slip out of. Does nothing unless the daemon's own cgroup
/// (version 2) has been delegated to it, as by systemd's `Delegate=yes`.
class JobCgroups {
 public:
  JobCgroups();

  [[nodiscard]] bool available() const { return !home_.empty(); }

  /// Makes a job's cgroup. A process joins by writing "0" to the result. Any thread may call this.
  [[nodiscard]] Descriptor create(std::string_view run_key) const;

  [[nodiscard]] std::vector<pid_t> members(std::string_view run_key) const;
  void kill_all(std::string_view run_key) const;

  /// Removes a job's cgroup, now or once the children that it left have gone.
  void release(std::string_view run_key);

 private:
  [[nodiscard]] std::filesystem::path path_of(std::string_view run_key) const;

  std::filesystem::path home_;
  std::deque<std::filesystem::path> leftovers_;
};

}  // namespace tickd
