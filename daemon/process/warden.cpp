#include "process/warden.hpp"

#include <array>
#include <csignal>
#include <map>
#include <optional>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>

#include "process/process_tree.hpp"
#include "tickd/error.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// TERM comes this long before the deadline, which is after a daemon that can has sent its own.
constexpr Nanos kLastGrace = 500ms;
constexpr Nanos kLongestGrace = 5s;
constexpr std::chrono::milliseconds kBetweenLooks = 50ms;

SteadyTime steady_now() { return std::chrono::steady_clock::now(); }

/// A warden outlives reloads, so this is part of the handover's format.
struct Message {
  enum class Kind : std::uint8_t { deadline, watch, let_go };

  Kind kind = Kind::deadline;
  std::array<char, 55> run_key{};
  std::int64_t value = 0;
};

/// False if it has died.
bool tell_warden(const Descriptor& line, Message::Kind kind, std::string_view run_key, std::int64_t value) {
  if (!line) return true;
  Message message{.kind = kind, .value = value};
  run_key.copy(message.run_key.data(), message.run_key.size() - 1);
  return TEMP_FAILURE_RETRY(write(line.get(), &message, sizeof message)) > 0;
}

/// The other process.
class Watchman {
 public:
  void run() {
    while (is_daemon_alive_ || !jobs_.empty()) {
      pollfd line{.fd = is_daemon_alive_ ? STDIN_FILENO : -1, .events = POLLIN};
      const bool has_message =
          poll(&line, 1, jobs_.empty() ? -1 : static_cast<int>(kBetweenLooks.count())) > 0;
      // Before a later deadline is read: another node may have taken over in between.
      if (!is_daemon_alive_ || steady_now() >= deadline_ - kLastGrace) doom_all();
      if (has_message) take_message();
      if (steady_now() >= next_look_) press();
    }
  }

 private:
  struct Watched {
    ProcessId root{.pid = -1};  // Until it is known, the job is found by its key.
    std::set<ProcessId> members;
    std::optional<SteadyTime> kill_at;
    bool was_told = false;
  };

  void take_message() {
    Message message;
    is_daemon_alive_ = read(STDIN_FILENO, &message, sizeof message) == sizeof message;
    if (!is_daemon_alive_) return;
    if (message.kind == Message::Kind::deadline) {
      deadline_ = SteadyTime{Nanos{message.value}};
    } else if (message.kind == Message::Kind::let_go) {
      jobs_.erase(message.run_key.data());
    } else {
      Watched& job = jobs_[message.run_key.data()];
      if (const auto process =
              message.value > 0 ? living_process(static_cast<pid_t>(message.value)) : std::nullopt)
        job.root = process->id;
    }
  }

  void doom_all() {
    for (auto& [key, job] : jobs_)
      job.kill_at = job.kill_at.value_or(std::min(deadline_, steady_now() + kLongestGrace));
  }

  void press() {
    next_look_ = steady_now() + kBetweenLooks;
    std::optional<ProcessSnapshot> snapshot;
    for (auto& [key, job] : jobs_) {
      if (!job.kill_at) continue;
      (snapshot ? *snapshot : snapshot.emplace()).trace(job.members, job.root, key);
      const bool is_last_word = steady_now() >= *job.kill_at - kBetweenLooks;
      if (std::exchange(job.was_told, !job.members.empty()) && !is_last_word) continue;
      for (const ProcessId& member : job.members) kill(member.pid, is_last_word ? SIGKILL : SIGTERM);
    }
    // One that has not been seen may still be on its way to its exec.
    std::erase_if(jobs_, [](const auto& entry) {
      const Watched& job = entry.second;
      return job.kill_at && job.members.empty() && (job.root.pid > 0 || steady_now() > *job.kill_at);
    });
  }

  std::map<std::string, Watched> jobs_;
  SteadyTime deadline_ = SteadyTime::max();
  SteadyTime next_look_;
  bool is_daemon_alive_ = true;
};

[[noreturn]] void become_warden(int line) {
  // Out of the reach of what is sent to the daemon's group, or by `pkill tickd`.
  setsid();
  prctl(PR_SET_NAME, "warden");
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) std::ignore = std::signal(number, SIG_IGN);
  dup2(line, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  Watchman().run();
  _exit(0);
}

}  // namespace

Descriptor Warden::start() {
  std::array<int, 2> ends{-1, -1};
  const bool has_pipe = pipe2(ends.data(), O_CLOEXEC) == 0;
  const Descriptor theirs(ends[0]);
  Descriptor ours(ends[1]);
  const pid_t pid = has_pipe ? fork() : -1;
  if (pid < 0) throw Error("cannot start the process that guards the lease: " + errno_text());
  if (pid == 0) become_warden(theirs.get());
  return ours;
}

void Warden::set_deadline(SteadyTime deadline) {
  deadline_ = deadline;
  has_died_ = !tell_warden(line_, Message::Kind::deadline, "", deadline.time_since_epoch().count());
}

void Warden::watch(std::string_view run_key, pid_t pid) const {
  tell_warden(line_, Message::Kind::watch, run_key, pid);
}
void Warden::let_go(std::string_view run_key) const { tell_warden(line_, Message::Kind::let_go, run_key, 0); }
Descriptor Warden::copy_line() const {
  return Descriptor(has_died_ ? -1 : fcntl(line_.get(), F_DUPFD_CLOEXEC, 0));
}

}  // namespace tickd
