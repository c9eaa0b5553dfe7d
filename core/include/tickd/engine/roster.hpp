#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tickd/engine/task.hpp"

namespace tickd {

/// A node that holds a lease on a shared Store.
struct Member {
  std::string name;
  std::vector<std::string> labels;
  bool is_draining = false;  ///< It is stopping, or cannot work, and takes no tasks.

  /// Whether the task's `node` allows it here.
  [[nodiscard]] bool may_run(const Task& task) const;
  bool operator==(const Member&) const = default;
};

/// The nodes of a cluster. Each works out from it, alike, which of them decides for a task; the Store's
/// versions keep that safe while they disagree.
struct Roster {
  std::vector<Member> members;

  [[nodiscard]] const Member* find(std::string_view name) const;

  /// Null if all are draining. `task` is null if the row is gone. A task that no member may run still has a
  /// decider, so that its slots are accounted for.
  [[nodiscard]] const Member* decider_of(TaskId id, const Task* task) const;

  /// As `a, b (draining)`.
  [[nodiscard]] std::string describe() const;

  bool operator==(const Roster&) const = default;
};

}  // namespace tickd
