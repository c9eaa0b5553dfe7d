#include "cli/report.hpp"
#include "cli/selection.hpp"
#include "ops/paging.hpp"

namespace tickd {
namespace {

void for_each_wanted(const Invocation& invocation, Catalog& catalog,
                     const std::function<void(const TaskView&)>& visit) {
  const TaskFilter filter{.tag = invocation.flag("tag").value_or(""),
                          .state = invocation.parsed("state", parse_state)};
  if (invocation.flag("tag")) require_tag(catalog, filter.tag);
  catalog.for_each([&](const TaskView& view) {
    if (filter.admits(view)) visit(view);
  });
}

std::vector<Cell> row_of(Catalog& catalog, const TaskView& view, const LocalTime& time) {
  const Task& task = view.task;
  const std::optional<RunRecord> last = catalog.last_run(view);
  std::vector<Cell> row(6);
  row[0].text = std::to_string(task.id);
  row[1].text = task.name;
  row[2] = {std::string(to_string(view.state)), colour_of(view.state)};
  if (view.next_at)
    row[3].text = fmt::format("{} ({})", time.brief(*view.next_at), time.relative(*view.next_at));
  if (last)
    row[4] = {fmt::format("{} {}", to_string(last->run.status), time.relative(last->run.finished_at.value())),
              colour_of(last->run.status)};
  row[5] = task.error.empty() ? Cell{describe_schedule(task, time)} : Cell{task.error, Colour::red};
  return row;
}

void print_table(const Invocation& invocation, Catalog& catalog) {
  const LocalTime time = invocation.local_time();
  Table table({{"ID"}, {"NAME", 16}, {"STATE"}, {"NEXT", 16}, {"LAST", 9}, {"SCHEDULE", 20}});
  for_each_wanted(invocation, catalog, [&](const TaskView& view) { table.add(row_of(catalog, view, time)); });
  const bool is_filtered = invocation.flag("tag") || invocation.flag("state");
  table.empty() ? say(is_filtered ? "No task matches." : "There are no tasks yet; see tickd add --help.")
                : table.finish();
}

int list(const Invocation& invocation) {
  Catalog catalog(invocation.settings);
  if (invocation.has("names")) {
    for_each_wanted(invocation, catalog, [](const TaskView& view) { say(view.task.label()); });
    return 0;
  }
  if (invocation.wants_json()) {
    JsonArrayPrinter array;
    for_each_wanted(invocation, catalog, [&](const TaskView& view) {
      JsonObject object(array.next());
      add_task(object, view);
    });
    array.finish();
  } else {
    print_table(invocation, catalog);
  }
  tell_if_unserved(catalog);
  return 0;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "Show the tasks, their state and when each runs next",
          .example = "tickd list --state invalid",
          .flags = {tag_flag(),
                    {.name = "state",
                     .value_name = "STATE",
                     .help = "The tasks in this state, such as running, paused or invalid"},
                    {.name = "names", .help = "Print only the names"},
                    json_flag()},
          .settings = {"db", "timezone"},
          .run = list};
}

}  // namespace tickd
