#include "cli/report.hpp"
#include "ops/health.hpp"

namespace tickd {
namespace {

/// A cluster asks more of some rows.
void tell_of_invalid_tasks(Settings settings, const std::string& url) {
  settings.db = url;
  Catalog catalog(settings);
  for (const std::string& problem : survey(catalog).invalid) tell("Invalid: " + problem, Colour::yellow);
}

int move(const Invocation& invocation) {
  const std::string& url = invocation.arguments.front();
  if (!is_url(url))
    throw UsageError("move needs a postgresql:// URL to move to; to copy the files, use backup");
  const Moved moved = move_to_postgres(invocation.settings.database(), url);
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add("db", database_name(url));
      object.add("tasks", moved.tasks);
      object.add("runs", moved.runs);
    });
  } else {
    say(fmt::format("Moved {} and {} to {}; give that as --db from now on.",
                    count_of(static_cast<std::size_t>(moved.tasks), "task"),
                    count_of(static_cast<std::size_t>(moved.runs), "run"), database_name(url)));
  }
  tell_of_invalid_tasks(invocation.settings, url);
  return 0;
}

}  // namespace

Command move_command() {
  return {.name = "move",
          .summary = "Move the tasks, their progress and their history from SQLite to PostgreSQL",
          .example = "tickd move postgresql://tickd@db.example.com/tickd --db tasks.db",
          .arguments = {.name = "URL", .least = 1, .most = 1},
          .flags = {json_flag()},
          .run = move};
}

}  // namespace tickd
