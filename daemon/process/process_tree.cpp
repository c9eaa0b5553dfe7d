#include "process/process_tree.hpp"

#include <algorithm>
#include <tuple>

namespace tickd {

const std::string& ProcessSnapshot::run_key_of(pid_t pid) {
  const auto [entry, is_new] = run_keys_.try_emplace(pid);
  if (is_new) entry->second = variable_of(pid, kRunKeyVariable);
  return entry->second;
}

std::optional<ProcessId> ProcessSnapshot::find_job(std::string_view run_key) {
  const ProcessInfo* earliest = nullptr;
  for (const ProcessInfo& process : processes_) {
    if (run_key_of(process.id.pid) != run_key) continue;
    if (earliest == nullptr ||
        std::tie(process.id.started, process.id.pid) < std::tie(earliest->id.started, earliest->id.pid)) {
      earliest = &process;
    }
  }
  return earliest != nullptr && earliest->session == earliest->id.pid ? std::optional(earliest->id)
                                                                      : std::nullopt;
}

void ProcessSnapshot::trace(std::set<ProcessId>& members, ProcessId root, std::string_view run_key) {
  const bool root_pid_reused = std::ranges::any_of(processes_, [&](const ProcessInfo& process) {
    return process.id.pid == root.pid && process.id != root;
  });
  std::set<ProcessId> found;
  std::set<pid_t> parents;
  for (std::size_t before = 1; before != found.size();) {
    before = found.size();
    for (const ProcessInfo& process : processes_) {
      if (process.id.started < root.started) continue;
      if (members.contains(process.id) || parents.contains(process.parent) ||
          (process.session == root.pid && !root_pid_reused) || run_key_of(process.id.pid) == run_key) {
        found.insert(process.id);
        parents.insert(process.id.pid);
      }
    }
  }
  members = std::move(found);
}

}  // namespace tickd
