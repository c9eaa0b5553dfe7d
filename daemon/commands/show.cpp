// `show` and `why`.

#include "cli/report.hpp"
#include "ops/secrets.hpp"
#include "ops/why.hpp"

namespace tickd {
namespace {

constexpr std::size_t kRunsShown = 5;

void print_columns(const TaskView& view) {
  constexpr std::size_t kLongestValue = 2000;
  for (const Column column : kAllColumns) {
    const std::string value = masked(column, view.row[column]);
    if (value.empty() || column == Column::name || column == Column::enabled) continue;
    say(fmt::format("  {:<12} {}{}", info(column).name, value.substr(0, kLongestValue),
                    value.size() > kLongestValue ? "… (--json has it all)" : ""));
  }
}

int show(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  const LocalTime time = invocation.local_time();
  const TaskView view = catalog.find(invocation.arguments.front());
  const std::vector<RunRecord> runs = catalog.history(view, kRunsShown);
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      add_task_in_full(object, catalog, view, time);
      append_objects(object.key("runs"), runs, add_run);
    });
    return 0;
  }
  say(fmt::format("{} (TIMER_{}): {}", view.task.label(), view.task.id, to_string(view.state)),
      colour_of(view.state));
  print_columns(view);
  say("");
  if (!view.task.error.empty()) say(view.task.error, Colour::red);
  print_outlook(catalog, view, time);
  say("");
  runs.empty() ? say("It has no runs on record.") : print_runs(runs, time, false);
  if (!view.task.warning.empty()) tell("warning: " + view.task.warning, Colour::yellow);
  tell_if_unserved(catalog);
  return 0;
}

int why(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  const TaskView view = catalog.find(invocation.arguments.front());
  const Explanation answer = explain(catalog, view, invocation.local_time());
  if (!invocation.wants_json()) {
    say(answer.sentence);
    return 0;
  }
  print_json([&](JsonObject& object) {
    object.add("task", view.task.label());
    object.add_boolean("serving", catalog.is_served());
    object.add("cause", answer.cause);
    object.add("message", answer.sentence);
  });
  return 0;
}

}  // namespace

Command show_command() {
  return {.name = "show",
          .summary = "Show a task's columns, next times and last runs",
          .example = "tickd show dump",
          .arguments = kOneTask,
          .flags = {json_flag()},
          .run = show};
}

Command why_command() {
  return {.name = "why",
          .summary = "Say why a task did not run, or what became of its run",
          .example = "tickd why dump",
          .arguments = kOneTask,
          .flags = {json_flag()},
          .run = why};
}

}  // namespace tickd
