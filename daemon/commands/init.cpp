#include "cli/report.hpp"

namespace tickd {
namespace {

int init(const Invocation& invocation) {
  const DatabaseFiles files(invocation.settings.database());
  SqliteStore::open(files, {.now = current_instant()})->check_integrity();
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add("tasks", files.tasks.string());
      object.add("state", files.state.string());
    });
  } else {
    say(fmt::format("{} is ready; its runs will be in {}", files.tasks.string(),
                    files.state.filename().string()));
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
