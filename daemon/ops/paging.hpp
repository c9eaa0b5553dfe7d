#pragma once

#include "ops/catalog.hpp"

namespace tickd {

struct TaskFilter {
  std::string text;
  std::string tag;
  std::optional<State> state;

  /// All but `text`, which the database looks for.
  [[nodiscard]] bool admits(const TaskView& view) const {
    return (tag.empty() || view.task.has_tag(tag)) && (!state || view.state == *state);
  }
};

/// Offers the matching tasks after an id to `take`, until that returns false or a moment has passed, so a
/// page may be short or empty. Returns the id to go on after, or nothing at the end.
std::optional<TaskId> page_of_tasks(Catalog& catalog, const TaskFilter& filter, TaskId after,
                                    const std::function<bool(TaskView&)>& take);

}  // namespace tickd
