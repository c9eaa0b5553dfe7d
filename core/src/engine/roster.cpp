#include "tickd/engine/roster.hpp"

#include <algorithm>

#include "tickd/stable_hash.hpp"
#include "tickd/text.hpp"

namespace tickd {

bool Member::may_run(const Task& task) const {
  const auto is_pinned = [&](std::string_view word) { return equal_ignoring_case(word, task.node); };
  if (task.node.empty() || is_pinned(name)) return true;
  // A boot is one machine's.
  return task.schedule.as<Schedule::Reboot>() == nullptr && std::ranges::any_of(labels, is_pinned);
}

const Member* Roster::find(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &Member::name);
  return found == members.end() ? nullptr : &*found;
}

std::string Roster::describe() const {
  std::string text;
  for (const Member& member : members)
    text += (text.empty() ? "" : ", ") + member.name + (member.is_draining ? " (draining)" : "");
  return text;
}

/// By the highest hash of task and name, so that a node's coming or going moves only its own share. Tasks
/// with one mutex go to one node, where they stand in a fair line.
const Member* Roster::decider_of(TaskId id, const Task* task) const {
  StableHash subject;
  const bool has_mutex = task != nullptr && !task->policy.mutex.empty();
  has_mutex ? subject.add(task->policy.mutex) : subject.add(static_cast<std::uint64_t>(id));
  const Member* decider = nullptr;
  std::pair<bool, std::uint64_t> best;
  for (const Member& member : members) {
    const std::pair claim{task == nullptr || member.may_run(*task),
                          StableHash(subject).add(member.name).value()};
    if (member.is_draining || (decider != nullptr && claim <= best)) continue;
    decider = &member;
    best = claim;
  }
  return decider;
}

}  // namespace tickd
