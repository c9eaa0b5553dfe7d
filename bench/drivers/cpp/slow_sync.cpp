// Loaded through LD_PRELOAD, this makes every sync take as long as it does on a spinning disk.

#include <chrono>
#include <thread>

#include <sys/syscall.h>
#include <unistd.h>

namespace {

int sync_slowly(long system_call, int descriptor) {
  std::this_thread::sleep_for(std::chrono::milliseconds{5});
  return static_cast<int>(syscall(system_call, descriptor));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int descriptor) { return sync_slowly(SYS_fsync, descriptor); }
extern "C" int fdatasync(int descriptor) { return sync_slowly(SYS_fdatasync, descriptor); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
