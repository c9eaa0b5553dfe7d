#include "ops/selection.hpp"

#include <fmt/core.h>

#include "tickd/text.hpp"

namespace tickd {

void require_tag(Catalog& catalog, std::string_view tag) {
  const std::vector<std::string> lists = catalog.store().editor().values_of(Column::tags);
  std::vector<std::string_view> known;
  for (const std::string& list : lists) std::ranges::copy(split_list(list), std::back_inserter(known));
  if (std::ranges::any_of(known, [&](std::string_view one) { return equal_ignoring_case(one, tag); })) return;
  throw NoSuchTask(fmt::format("no task has the tag {}{}", quote(tag), did_you_mean(tag, known)));
}

std::vector<TaskId> select_tasks(Catalog& catalog, const Selection& selection) {
  std::vector<TaskId> ids;
  for (const std::string& task : selection.tasks) {
    if (const TaskId id = find_task(catalog.store(), task); std::ranges::count(ids, id) == 0)
      ids.push_back(id);
  }
  if (!selection.tasks.empty()) return ids;
  if (!selection.all) require_tag(catalog, selection.tag);
  catalog.for_each([&](const TaskView& view) {
    if (selection.all || view.task.has_tag(selection.tag)) ids.push_back(view.task.id);
  });
  return ids;
}

}  // namespace tickd
