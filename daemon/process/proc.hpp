#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

// What /proc says of processes.
namespace tickd {

/// A pid alone may come to mean another process. With the start time it cannot.
struct ProcessId {
  pid_t pid = 0;
  std::uint64_t started = 0;

  auto operator<=>(const ProcessId&) const = default;

  /// As text that also names this boot.
  [[nodiscard]] std::string to_string() const;
  /// Nothing if the text is from another boot.
  static std::optional<ProcessId> parse(const std::string& text);

  [[nodiscard]] bool is_alive() const;
};

struct ProcessInfo {
  ProcessId id;
  pid_t parent = 0;
  pid_t session = 0;
};

/// False while descriptors have run out, when every process would seem to have ended.
bool can_read_proc();

/// Nothing if the process has ended, whether or not it has been reaped.
std::optional<ProcessInfo> living_process(pid_t pid);
std::vector<ProcessInfo> living_processes();

/// A variable's value when the process last called exec. Empty if it has none, or is not ours to read.
std::string variable_of(pid_t pid, std::string_view name);

}  // namespace tickd
