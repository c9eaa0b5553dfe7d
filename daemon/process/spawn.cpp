// posix_spawn cannot change account, join a cgroup or set limits, and fork is slow in a large process; hence
// vfork.

#include "process/spawn.hpp"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tickd/error.hpp"

namespace tickd {
namespace {

enum class Stage : std::uint8_t { none, fork, descriptors, account, folder, exec };

struct Failure {
  Stage stage = Stage::none;
  int code = 0;
};

/// The child runs in the daemon's memory until it calls exec. So it only makes system calls, on what is made
/// ready here, and reports by writing `failure`.
struct Child {
  const SpawnRequest& request;
  const std::vector<int>& signals;
  int input = -1;
  int output = -1;
  std::vector<const char*> argv;
  std::vector<const char*> environment;
  Failure failure;
};

/// The kernel's `sigaction`, in which all zero means the default. The C library's call would leave alone the
/// two signals that it reserves.
using SignalAction = std::array<std::uint64_t, 4>;

/// The daemon sets its signals up once, before any job starts.
const std::vector<int>& altered_signals() {
  static const std::vector<int> altered = [] {
    std::vector<int> numbers;
    for (int number = 1; number < NSIG; ++number) {
      SignalAction action{};
      syscall(SYS_rt_sigaction, number, nullptr, action.data(), NSIG / 8);
      if (action != SignalAction{}) numbers.push_back(number);
    }
    return numbers;
  }();
  return altered;
}

void reset_signals(const std::vector<int>& numbers) {
  const SignalAction default_action{};
  for (const int number : numbers)
    syscall(SYS_rt_sigaction, number, default_action.data(), nullptr, NSIG / 8);
  const sigset_t none{};
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

/// The C library's calls would try to change the daemon's other threads too.
bool become(const Account& account) {
  return syscall(SYS_setgroups, account.groups.size(), account.groups.data()) == 0 &&
         syscall(SYS_setresgid, account.group, account.group, account.group) == 0 &&
         syscall(SYS_setresuid, account.user, account.user, account.user) == 0;
}

/// Returns only on failure, with errno set.
Stage set_up_and_exec(const Child& child) {
  const auto& [plan, heritage, input, cgroup, pid] = child.request;
  pid = getpid();
  setsid();
  if (cgroup) std::ignore = write(cgroup.get(), "0", 1);
  if (dup2(child.input, STDIN_FILENO) < 0 || dup2(child.output, STDOUT_FILENO) < 0 ||
      dup2(child.output, STDERR_FILENO) < 0) {
    return Stage::descriptors;
  }
  closefrom(STDERR_FILENO + 1);
  umask(heritage.umask);
  setrlimit(RLIMIT_NOFILE, &heritage.open_files);
  if (plan.account && !become(*plan.account)) return Stage::account;
  if (!plan.folder.empty() && chdir(plan.folder.c_str()) != 0) return Stage::folder;
  reset_signals(child.signals);
  int reason = ENOENT;
  for (const std::string& path : plan.candidates) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): execve does not write to them.
    execve(path.c_str(), const_cast<char* const*>(child.argv.data()),
           const_cast<char* const*>(child.environment.data()));
    if (errno != ENOENT && errno != ENOTDIR) reason = errno;
  }
  errno = reason;
  return Stage::exec;
}

[[gnu::noinline]] void fork_and_exec(Child& child) {
  constexpr int kCouldNotStart = 127;
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // The daemon's handlers must not run in the child.
  // NOLINTBEGIN(bugprone-unsafe-functions,clang-analyzer-unix.Vfork): see Child.
  const pid_t pid = vfork();
  if (pid == 0) {
    const Stage stage = set_up_and_exec(child);
    child.failure = {.stage = stage, .code = errno};
    _exit(kCouldNotStart);
  }
  // NOLINTEND(bugprone-unsafe-functions,clang-analyzer-unix.Vfork)
  if (pid < 0) child.failure = {.stage = Stage::fork, .code = errno};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

/// A file in memory, so that the job reads at its own pace and the daemon has nothing to feed.
Descriptor open_input(std::string_view input) {
  Descriptor file(input.empty() ? open("/dev/null", O_RDONLY | O_CLOEXEC)
                                : memfd_create("input", MFD_CLOEXEC));
  if (!file || (!input.empty() && pwrite(file.get(), input.data(), input.size(), 0) != std::ssize(input))) {
    throw Error("cannot prepare the input: " + errno_text());
  }
  return file;
}

std::string describe(Failure failure, const LaunchPlan& plan) {
  const std::string cause = errno_text(failure.code);
  switch (failure.stage) {
    case Stage::account: return fmt::format("cannot become {}: {}", plan.account.value().name, cause);
    case Stage::folder: return fmt::format("cannot enter the workdir {}: {}", plan.folder, cause);
    case Stage::exec: return fmt::format("cannot run {}: {}", plan.argv.front(), cause);
    default: return "cannot create a process: " + cause;
  }
}

}  // namespace

Descriptor spawn(const SpawnRequest& request) {
  const LaunchPlan& plan = request.plan;
  const Descriptor input = open_input(request.input);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot create a pipe: " + errno_text());
  Descriptor read_end(ends[0]);
  const Descriptor write_end(ends[1]);
  // Opening /dev/stdout checks who owns the pipe.
  if (plan.account) std::ignore = fchown(write_end.get(), plan.account->user, plan.account->group);

  Child child{
      .request = request, .signals = altered_signals(), .input = input.get(), .output = write_end.get()};
  for (const std::string& argument : plan.argv) child.argv.push_back(argument.c_str());
  child.argv.push_back(nullptr);
  child.environment.reserve(plan.inherited.size() + plan.variables.size() + 1);
  child.environment = plan.inherited;
  for (const std::string& variable : plan.variables) child.environment.push_back(variable.c_str());
  child.environment.push_back(nullptr);

  fork_and_exec(child);
  if (child.failure.stage != Stage::none) throw Error(describe(child.failure, plan));
  return read_end;
}

}  // namespace tickd
