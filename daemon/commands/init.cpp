#include "cli/report.hpp"
#include "tickd/storage/files.hpp"

namespace tickd {
namespace {

int init(const Invocation& invocation) {
  const std::string location = invocation.settings.database();
  Database::prepare(location);
  const std::string tasks = database_name(location);
  const std::filesystem::path state =
      is_url(location) ? std::filesystem::path(tasks) : DatabaseFiles(location).state;
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add("tasks", tasks);
      object.add("state", state.string());
    });
  } else {
    say(fmt::format("{} is ready{}", tasks,
                    is_url(location) ? "" : "; its runs will be in " + state.filename().string()));
  }
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Create a database, or upgrade one, keeping its tasks",
          .example = "tickd init --db tasks.db",
          .flags = {json_flag()},
          .run = init};
}

}  // namespace tickd
