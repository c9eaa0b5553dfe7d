// `pause` and `resume`.

#include "cli/report.hpp"
#include "cli/selection.hpp"
#include "ops/orders.hpp"

namespace tickd {
namespace {

int print_pauses(const std::vector<Pause>& pauses) {
  print_json([&](JsonObject& object) {
    object.add_boolean("changed", !pauses.empty());
    append_objects(object.key("pauses"), pauses, add_pause);
  });
  return 0;
}

int pause(const Invocation& invocation) {
  const Selection selection = selection_of(invocation, true);
  if (invocation.flag("for") && invocation.flag("until")) throw UsageError("give --for or --until, not both");
  Catalog catalog(invocation.settings);
  const LocalTime time = invocation.local_time();
  std::optional<Instant> until =
      invocation.parsed("until", [&](std::string_view text) { return time.parse(text); });
  if (const auto length = invocation.parsed("for", parse_period)) until = time.now + *length;
  const std::vector<Pause> pauses =
      pause_tasks(catalog, selection, until, invocation.flag("reason").value_or(""));
  if (invocation.wants_json()) return print_pauses(pauses);
  for (const Pause& pause : pauses)
    say(fmt::format("Paused {} until {}.", pause.target(), until ? time.both(*until) : "resumed"));
  return 0;
}

int resume(const Invocation& invocation) {
  const Selection selection = selection_of(invocation, true);
  Catalog catalog(invocation.settings);
  const std::vector<Pause> ended = resume_tasks(catalog, selection);
  if (invocation.wants_json()) return print_pauses(ended);
  for (const Pause& pause : ended) say(fmt::format("Resumed {}.", pause.target()));
  if (ended.empty()) say("There was no such pause.");
  for (const std::string& task : selection.tasks) {
    if (!catalog.store().row_named(task) && !as_task_id(task)) continue;
    if (const std::optional<Pause> wider = catalog.find(task).pause) {
      tell(fmt::format("{} is still held by the pause of {}; end that with tickd resume {}", task,
                       wider->target(), wider->tag.empty() ? "--all" : "--tag " + shell_word(wider->tag)),
           Colour::yellow);
    }
  }
  return 0;
}

}  // namespace

Command pause_command() {
  return {.name = "pause",
          .summary = "Hold tasks for a while; their slots are skipped",
          .example = "tickd pause --tag db --for 2h --reason upgrade",
          .arguments = kSomeTasks,
          .flags = {tag_flag(),
                    {.name = "all", .help = "Every task"},
                    {.name = "for", .value_name = "DURATION", .help = "End by itself after this long"},
                    {.name = "until", .value_name = "TIME", .help = "End by itself at this local time"},
                    {.name = "reason", .value_name = "TEXT", .help = "Shown by status and why"},
                    json_flag()},
          .run = pause};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "End a pause",
          .example = "tickd resume --tag db",
          .arguments = kSomeTasks,
          .flags = {tag_flag(), {.name = "all", .help = "Every pause"}, json_flag()},
          .run = resume};
}

}  // namespace tickd
