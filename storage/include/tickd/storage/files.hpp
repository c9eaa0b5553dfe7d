#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <sys/types.h>

#include "tickd/descriptor.hpp"

namespace tickd {

/// Where a database's files are. Links are resolved, so that every path to a task file leads to one state and
/// lock.
struct DatabaseFiles {
  explicit DatabaseFiles(const std::filesystem::path& task_file);

  std::filesystem::path tasks;
  std::filesystem::path state;
  std::filesystem::path lock;
};

/// Whoever can write a database can run commands as the daemon. This says who else may.
struct AccessRules {
  bool allow_shared_folder = false;
  /// For a daemon run as root: the group whose members may write.
  std::string trusted_group;
};

/// Throws Error, with the cure, if accounts that `rules` does not trust can write the files or their folder.
void check_access(const DatabaseFiles& files, const AccessRules& rules);

/// Creates the database's folder and any above it, for owner and group only. Throws Error.
void create_folder(const DatabaseFiles& files);

/// Creates an empty file for owner and group only, unless the path is taken. Throws Error.
void create_private_file(const std::filesystem::path& path);

/// Held by the one daemon that serves a database. The kernel drops it however that process ends.
class InstanceLock {
 public:
  /// Throws Error, with the holder's pid, if another process has it.
  /// `inherited` is what `release` gave before an exec.
  explicit InstanceLock(const DatabaseFiles& files, Descriptor inherited = {});

  Descriptor release() { return std::move(file_); }

  /// Takes the lock again if its file has been deleted. Throws Error if that fails.
  void renew(const DatabaseFiles& files);

  /// The pid of the daemon, or 0 if it is in another pid namespace.
  static std::optional<pid_t> holder(const DatabaseFiles& files);

 private:
  Descriptor file_;
};

}  // namespace tickd
