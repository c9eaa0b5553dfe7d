#pragma once

#include "ops/catalog.hpp"

namespace tickd {

/// Some tasks: those named, those with a tag, or all.
struct Selection {
  std::vector<std::string> tasks;
  std::string tag;
  bool all = false;
};

/// Throws NoSuchTask, with a suggestion, if no task has it.
void require_tag(Catalog& catalog, std::string_view tag);

/// A name or tag that matches nothing is an error.
std::vector<TaskId> select_tasks(Catalog& catalog, const Selection& selection);

}  // namespace tickd
