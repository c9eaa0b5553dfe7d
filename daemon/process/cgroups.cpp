#include "process/cgroups.hpp"

#include <fstream>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

namespace tickd {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "job-";

bool is_delegated(const fs::path& cgroup) {
  struct stat status{};
  if (stat((cgroup / "cgroup.subtree_control").c_str(), &status) != 0 || access(cgroup.c_str(), W_OK) != 0)
    return false;
  // Root can write any cgroup, so for root only systemd's mark shows that this one is ours to manage.
  if (geteuid() != 0) return status.st_uid == geteuid();
  char mark = 0;
  return (getxattr(cgroup.c_str(), "user.delegate", &mark, 1) == 1 ||
          getxattr(cgroup.c_str(), "trusted.delegate", &mark, 1) == 1) &&
         mark == '1';
}

fs::path delegated_cgroup() {
  constexpr std::string_view kVersion2 = "0::/";
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(kVersion2)) continue;
    for (const char* mount : {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"}) {
      fs::path cgroup = fs::path(mount) / line.substr(kVersion2.size());
      if (is_delegated(cgroup)) return cgroup;
    }
  }
  return {};
}

}  // namespace

JobCgroups::JobCgroups() : home_(delegated_cgroup()) {
  if (!available()) return;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(home_, ignored)) {
    if (entry.path().filename().string().starts_with(kPrefix)) rmdir(entry.path().c_str());
  }
}

fs::path JobCgroups::path_of(std::string_view run_key) const { return (home_ / kPrefix) += run_key; }

Descriptor JobCgroups::create(std::string_view run_key) const {
  if (!available()) return {};
  const fs::path cgroup = path_of(run_key);
  mkdir(cgroup.c_str(), S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH);
  return Descriptor(open((cgroup / "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
}

std::vector<pid_t> JobCgroups::members(std::string_view run_key) const {
  std::vector<pid_t> pids;
  if (!available()) return pids;
  std::ifstream file(path_of(run_key) / "cgroup.procs");
  for (pid_t pid = 0; file >> pid;) pids.push_back(pid);
  return pids;
}

void JobCgroups::kill_all(std::string_view run_key) const {
  if (available()) std::ofstream(path_of(run_key) / "cgroup.kill") << "1";
}

void JobCgroups::release(std::string_view run_key) {
  if (!available()) return;
  leftovers_.push_front(path_of(run_key));
  // This one and two earlier ones: enough to keep up, at a cost that does not grow.
  for (int tries = 0; tries < 3 && !leftovers_.empty(); ++tries) {
    if (rmdir(leftovers_.front().c_str()) != 0 && errno == EBUSY) leftovers_.push_back(leftovers_.front());
    leftovers_.pop_front();
  }
}

}  // namespace tickd
