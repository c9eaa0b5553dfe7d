#include "tickd/storage/files.hpp"

#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include "tickd/error.hpp"
#include "tickd/storage/database.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kFileMode = 0660;
/// Setgid, so that the -wal and -shm files stay in the folder's group whoever opens the database first.
constexpr mode_t kFolderMode = 02770;

const group& group_named(const std::string& name) {
  const group* found = getgrnam(name.c_str());
  if (found == nullptr) throw Error(fmt::format("trusted_group: there is no group {}", quote(name)));
  return *found;
}

bool is_member(uid_t user, const group& members) {
  const passwd* account = getpwuid(user);
  if (account == nullptr) return false;
  for (char* const* name = members.gr_mem; *name != nullptr; ++name) {
    if (std::string_view(*name) == account->pw_name) return true;
  }
  return account->pw_gid == members.gr_gid;
}

void check_access_as_root(const fs::path& path, const struct stat& status, const AccessRules& rules) {
  const group* trusted = rules.trusted_group.empty() ? nullptr : &group_named(rules.trusted_group);
  const bool group_writes = (status.st_mode & S_IWGRP) != 0 && status.st_gid != 0;
  std::string who;
  if (group_writes && (trusted == nullptr || status.st_gid != trusted->gr_gid)) {
    const group* named = getgrgid(status.st_gid);
    who = fmt::format("group {}", named != nullptr ? named->gr_name : std::to_string(status.st_gid));
  } else if (status.st_uid != 0 && (trusted == nullptr || !is_member(status.st_uid, *trusted))) {
    const passwd* named = getpwuid(status.st_uid);
    who = fmt::format("account {}", named != nullptr ? named->pw_name : std::to_string(status.st_uid));
  } else {
    return;
  }
  throw Error(
      fmt::format("{} can write {}, and so could run commands as root; run tickd as an ordinary account, "
                  "give the path to "
                  "root:root, or name the editors' group in the trusted_group setting",
                  who, path.string()));
}

void check_path(const fs::path& path, const AccessRules& rules) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  if ((status.st_mode & S_IWOTH) != 0) {
    if (rules.allow_shared_folder) return;
    throw Error(fmt::format(
        "everyone can write {}, and so could run commands as this daemon; use a private folder and file "
        "(chmod o-w), or set allow_shared_folder",
        path.string()));
  }
  if (geteuid() == 0) check_access_as_root(path, status, rules);
}

void create_folders(const fs::path& folder) {
  std::error_code ignored;
  if (fs::exists(folder, ignored)) return;
  create_folders(folder.parent_path());
  if (mkdir(folder.c_str(), kFolderMode) == 0) {
    chmod(folder.c_str(), kFolderMode);
  } else if (errno != EEXIST) {
    throw Error(fmt::format("cannot create the folder {}: {}", folder.string(), errno_text()));
  }
}

// The lock proper belongs to the open file, so nothing else that the process opens or closes can drop it.
// Only the older kind, on the next byte, tells others whose it is.
constexpr off_t kLockByte = 0;
constexpr off_t kPidByte = 1;
constexpr int kTriesForNamelessLock = 300;

flock lock_on(off_t byte) { return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1}; }

std::optional<pid_t> lock_holder(const Descriptor& file) {
  flock lock = lock_on(kLockByte);
  if (fcntl(file.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  lock = lock_on(kPidByte);
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

void show_pid(const Descriptor& file) {
  flock lock = lock_on(kPidByte);
  fcntl(file.get(), F_SETLK, &lock);
}

Descriptor take_lock(const DatabaseFiles& files) {
  create_private_file(files.lock);
  Descriptor file(open(files.lock.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  flock lock = lock_on(kLockByte);
  // A killed daemon's child shares the lock until its exec, and shows no pid.
  for (int tries = 0; file && tries < kTriesForNamelessLock; ++tries) {
    if (fcntl(file.get(), F_OFD_SETLK, &lock) == 0) return file;
    if (errno != EAGAIN || lock_holder(file) > 0) break;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  const std::string cause = errno_text();
  const std::optional<pid_t> pid = lock_holder(file);
  if (!pid) throw Error(fmt::format("cannot lock {}: {}", files.lock.string(), cause));
  throw Error(fmt::format("another tickd ({}) is already serving {}",
                          *pid > 0 ? fmt::format("pid {}", *pid) : "in another container",
                          files.tasks.string()));
}

}  // namespace

DatabaseFiles::DatabaseFiles(const fs::path& task_file) {
  if (is_url(task_file.native())) throw Error("this needs the path of a SQLite file, and not a URL");
  if (task_file.native().starts_with("host=") || task_file.native().find("password=") != std::string::npos)
    throw Error("db: write a PostgreSQL address as a URL, such as postgresql://user@host/name");
  std::error_code error;
  tasks = fs::weakly_canonical(fs::absolute(task_file, error), error);
  if (error) throw Error(fmt::format("cannot reach {}: {}", task_file.string(), error.message()));
  if (!tasks.has_filename() || fs::is_directory(tasks, error)) {
    throw Error(fmt::format("{} is a folder; name a file in it, such as {}", tasks.string(),
                            (tasks / "tasks.db").string()));
  }
  state = fs::path(tasks).replace_extension(".state" + tasks.extension().string());
  lock = fs::path(tasks) += ".lock";
}

void check_access(const DatabaseFiles& files, const AccessRules& rules) {
  check_path(files.tasks.parent_path(), rules);
  for (const fs::path& database : {files.tasks, files.state}) {
    for (const char* suffix : {"", "-wal", "-shm"}) check_path(fs::path(database) += suffix, rules);
  }
}

void create_folder(const DatabaseFiles& files) { create_folders(files.tasks.parent_path()); }

void create_private_file(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kFileMode));
  if (!file && errno == EEXIST) return;
  if (!file) throw Error(fmt::format("cannot create {}: {}", path.string(), errno_text()));
  fchmod(file.get(), kFileMode);  // The umask would shut the group out.
  // Root's doing must not lock out a daemon that runs as the folder's owner.
  struct stat folder{};
  if (geteuid() == 0 && stat(path.parent_path().c_str(), &folder) == 0) {
    std::ignore = fchown(file.get(), folder.st_uid, static_cast<gid_t>(-1));
  }
}

InstanceLock::InstanceLock(const DatabaseFiles& files, Descriptor inherited)
    : file_(inherited ? std::move(inherited) : take_lock(files)) {
  show_pid(file_);
}

void InstanceLock::renew(const DatabaseFiles& files) {
  struct stat status{};
  if (fstat(file_.get(), &status) == 0 && status.st_nlink == 0) file_ = take_lock(files);
  show_pid(file_);
}

std::optional<pid_t> InstanceLock::holder(const DatabaseFiles& files) {
  return lock_holder(Descriptor(open(files.lock.c_str(), O_RDONLY | O_CLOEXEC)));
}

}  // namespace tickd
