#pragma once

#include <optional>
#include <utility>

#include "tickd/engine/roster.hpp"

namespace tickd {

/// This node's part of the work: all of it, unless the Store has given a roster.
class Share {
 public:
  explicit Share(std::string_view node) : node_(node) {}

  /// Returns the roster as it was.
  std::optional<Roster> update(Roster roster) { return std::exchange(roster_, std::move(roster)); }

  [[nodiscard]] bool is_in_cluster() const { return roster_.has_value(); }

  [[nodiscard]] bool decides(TaskId id, const Task* task) const {
    if (!roster_) return true;
    const Member* decider = roster_->decider_of(id, task);
    return decider != nullptr && decider->name == node_;
  }

  /// For a task that it decides.
  [[nodiscard]] bool may_run(const Task& task) const {
    return !roster_ || roster_->find(node_)->may_run(task);
  }

  /// Whether another node's lease has ended, and with it its jobs.
  [[nodiscard]] bool is_lost(std::string_view node) const {
    return roster_ && node != node_ && roster_->find(node) == nullptr;
  }

 private:
  std::string_view node_;
  std::optional<Roster> roster_;
};

}  // namespace tickd
