// `remove`, `prune`, `enable` and `disable`.

#include <fmt/format.h>

#include "cli/report.hpp"
#include "cli/selection.hpp"
#include "ops/editing.hpp"

namespace tickd {
namespace {

int report(const Invocation& invocation, const Affected& affected, std::string_view done,
           std::string_view if_none) {
  constexpr std::size_t kMostNamed = 10;
  const std::vector<std::string>& tasks = affected.tasks;
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add_boolean("changed", !tasks.empty());
      add_texts(object, "tasks", tasks);
      add_remarks(object, affected.remarks);
    });
    return 0;
  }
  const std::string which =
      tasks.size() > kMostNamed ? count_of(tasks.size(), "task") : fmt::to_string(fmt::join(tasks, ", "));
  say(tasks.empty() ? std::string(if_none) : fmt::format("{} {}.", done, which));
  return tell_remarks(affected.remarks);
}

int remove(const Invocation& invocation) {
  const Selection selection = selection_of(invocation, false);
  Catalog catalog(invocation.settings);
  return report(invocation, remove_tasks(catalog, selection), "Removed", "Nothing to remove.");
}

int prune(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  const bool dry_run = invocation.has("dry-run");
  const Affected pruned =
      prune_one_shots(catalog, invocation.parsed("older-than", parse_duration).value_or(Duration{}), dry_run);
  return report(invocation, pruned, dry_run ? "Would remove" : "Removed",
                "There are no finished one-shots to remove.");
}

template <bool kEnabled>
int switch_to(const Invocation& invocation) {
  const Selection selection = selection_of(invocation, false);
  Catalog catalog(invocation.settings);
  return report(invocation, set_enabled(catalog, selection, kEnabled), kEnabled ? "Enabled" : "Disabled",
                kEnabled ? "Already enabled." : "Already disabled.");
}

}  // namespace

Command remove_command() {
  return {.name = "remove",
          .summary = "Delete tasks; a running job finishes",
          .example = "tickd remove dump",
          .arguments = kSomeTasks,
          .flags = {tag_flag(), json_flag()},
          .run = remove};
}

Command prune_command() {
  return {.name = "prune",
          .summary = "Delete one-shots that have finished",
          .example = "tickd prune --older-than 7d",
          .flags = {{.name = "older-than",
                     .value_name = "DURATION",
                     .help = "Only those that finished at least this long ago"},
                    {.name = "dry-run", .help = "Say which, but change nothing"},
                    json_flag()},
          .run = prune};
}

Command enable_command() {
  return {.name = "enable",
          .summary = "Switch tasks on, from their next slot",
          .example = "tickd enable dump",
          .arguments = kSomeTasks,
          .flags = {tag_flag(), json_flag()},
          .run = switch_to<true>};
}

Command disable_command() {
  return {.name = "disable",
          .summary = "Switch tasks off; a running job finishes",
          .example = "tickd disable --tag reports",
          .arguments = kSomeTasks,
          .flags = {tag_flag(), json_flag()},
          .run = switch_to<false>};
}

}  // namespace tickd
