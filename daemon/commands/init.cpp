#include <fmt/core.h>

#include "cli/command.hpp"
#include "tickd/json_writer.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd {
namespace {

int init(const Invocation& invocation) {
  const DatabaseFiles files(invocation.settings.database());
  SqliteStore::open(files, {.now = current_instant()})->check_integrity();
  std::string out;
  if (invocation.wants_json()) {
    JsonObject object(out);
    object.add("tasks", files.tasks.string());
    object.add("state", files.state.string());
  } else {
    out = printable(fmt::format("{} is ready; its runs will be in {}", files.tasks.string(),
                                files.state.filename().string()));
  }
  fmt::print("{}\n", out);
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Create a database, or upgrade one, keeping its tasks",
          .example = "tickd init --db tasks.db",
          .flags = {json_flag()},
          .settings = {"db"},
          .run = init};
}

}  // namespace tickd
