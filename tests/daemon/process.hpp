#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace tickd::test {

/// A shell command, which is killed if it is still running when this goes. Start it with `exec` to own its
/// pid.
class Process {
 public:
  explicit Process(const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  bool is_running();

  /// Its exit status, or 128 plus the signal that ended it; -1 if it does not end.
  int wait();

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

/// False for a zombie too.
bool is_alive(pid_t pid);

}  // namespace tickd::test
