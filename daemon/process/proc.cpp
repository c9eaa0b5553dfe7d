#include "process/proc.hpp"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <fmt/core.h>

#include "tickd/storage/serving.hpp"
#include "tickd/text.hpp"

namespace tickd {
namespace {

bool is_shortage(int error) { return error == EMFILE || error == ENFILE || error == ENOMEM; }

/// Up to the first `end`. Empty if the file cannot be read.
std::string read_until(const std::string& path, char end) {
  std::string text;
  std::getline(std::ifstream(path), text, end);
  return text;
}

}  // namespace

std::string ProcessId::to_string() const { return fmt::format("{} {} {}", pid, started, boot_id()); }

std::optional<ProcessId> ProcessId::parse(const std::string& text) {
  ProcessId id;
  std::string boot;
  std::istringstream(text) >> id.pid >> id.started >> boot;
  return id.pid > 0 && boot == boot_id() ? std::optional(id) : std::nullopt;
}

bool ProcessId::is_alive() const {
  errno = 0;
  const std::optional<ProcessInfo> found = living_process(pid);
  if (!found && is_shortage(errno)) return kill(pid, 0) == 0 || errno == EPERM;
  return found && found->id == *this;
}

bool can_read_proc() {
  return Descriptor(open("/proc/self/stat", O_RDONLY | O_CLOEXEC)) || !is_shortage(errno);
}

std::optional<ProcessInfo> living_process(pid_t pid) {
  // See proc(5). The command's name, in brackets, may itself hold spaces and brackets.
  constexpr int kFieldsFromSessionToStart = 15;
  const std::string stat = read_until(fmt::format("/proc/{}/stat", pid), '\0');
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  ProcessInfo info{.id = {.pid = pid}};
  char state = 0;
  std::string skipped;
  fields >> state >> info.parent >> skipped >> info.session;
  for (int i = 0; i < kFieldsFromSessionToStart; ++i) fields >> skipped;
  fields >> info.id.started;
  return fields && state != 'Z' && state != 'X' ? std::optional(info) : std::nullopt;
}

std::vector<ProcessInfo> living_processes() {
  std::vector<ProcessInfo> processes;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error); !error && entry != end(entry);
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!is_digit(name.front())) continue;
    if (const auto process = living_process(std::stoi(name))) processes.push_back(*process);
  }
  return processes;
}

std::string variable_of(pid_t pid, std::string_view name) {
  std::ifstream file(fmt::format("/proc/{}/environ", pid));
  const std::string prefix = fmt::format("{}=", name);
  for (std::string entry; std::getline(file, entry, '\0');) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return "";
}

}  // namespace tickd
