#include "ops/paging.hpp"

namespace tickd {

std::optional<TaskId> page_of_tasks(Catalog& catalog, const TaskFilter& filter, TaskId after,
                                    const std::function<bool(TaskView&)>& take) {
  constexpr std::size_t kRowsInStretch = 4096;
  constexpr std::chrono::milliseconds kLongestSearch{20};
  const auto give_up_at = std::chrono::steady_clock::now() + kLongestSearch;
  const auto is_late = [&] { return std::chrono::steady_clock::now() > give_up_at; };
  for (std::optional<TaskId> from = after; from;) {
    const Matches matches = catalog.store().editor().search(filter.text.empty() ? filter.tag : filter.text,
                                                            *from, kRowsInStretch);
    for (const TaskId id : matches.ids) {
      TaskView view = catalog.view(id);
      const bool stops = filter.admits(view) ? !take(view) : is_late();
      if (stops) return id != matches.ids.back() || matches.looked_until ? std::optional(id) : std::nullopt;
    }
    from = matches.looked_until;
    if (is_late()) return from;
  }
  return std::nullopt;
}

}  // namespace tickd
