#pragma once

#include "cli/command.hpp"
#include "ops/selection.hpp"

// For the commands that take some tasks, a tag, or perhaps all.
namespace tickd {

inline constexpr Arguments kSomeTasks{.name = "TASK", .most = Arguments::kAny};

inline Flag tag_flag() { return {.name = "tag", .value_name = "TAG", .help = "The tasks with this tag"}; }

inline Selection selection_of(const Invocation& invocation, bool takes_all) {
  Selection selection{.tasks = invocation.arguments,
                      .tag = invocation.flag("tag").value_or(""),
                      .all = invocation.has("all")};
  const std::array ways{!selection.tasks.empty(), !selection.tag.empty(), selection.all};
  if (std::ranges::count(ways, true) != 1)
    throw UsageError(takes_all ? "give one of: some tasks, --tag or --all"
                               : "give either some tasks or --tag");
  return selection;
}

}  // namespace tickd
