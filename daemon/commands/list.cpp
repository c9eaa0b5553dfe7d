#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/table.hpp"
#include "task_listing.hpp"
#include "tickd/escape.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd {
namespace {

void print_as_json(Store& store, const Host& host, Instant now) {
  constexpr std::size_t kChunk = 65536;
  std::string out = "[";
  const char* separator = "\n";
  list_tasks(store, host, now, [&](const ListedTask& listed) {
    out += std::exchange(separator, ",\n");
    append_json(out, listed);
    if (out.size() >= kChunk) fmt::print("{}", std::exchange(out, {}));
  });
  fmt::print("{}\n]\n", out);
}

void print_as_table(Store& store, const Host& host, Instant now) {
  std::vector<std::vector<std::string>> rows{{"ID", "NAME", "STATE", "NEXT", "SCHEDULE"}};
  list_tasks(store, host, now, [&](const ListedTask& listed) {
    const Task& task = listed.task;
    rows.push_back({std::to_string(task.id), task.name.empty() ? "-" : task.name, std::string(listed.state),
                    listed.next_at ? host.default_zone.format(*listed.next_at) : "-",
                    task.error.empty() ? task.schedule.describe() : task.error});
  });
  rows.size() > 1 ? print_table(rows) : fmt::print("There are no tasks yet.\n");
}

/// The daemon may have been given its zone by a flag that this command has not.
Host host_for(const Settings& settings, SqliteStore& store) {
  Host host = store.records().last_host().value_or(Host{.default_zone = Zone::system()});
  if (settings.timezone) host.default_zone = *settings.timezone;
  return host;
}

int list(const Invocation& invocation) {
  const DatabaseFiles files(invocation.settings.database());
  const Instant now = current_instant();
  const auto store = SqliteStore::open(files, {.mode = SqliteOptions::Mode::inspect, .now = now});
  const Host host = host_for(invocation.settings, *store);
  if (invocation.wants_json()) {
    print_as_json(*store, host, now);
    return 0;
  }
  if (!InstanceLock::holder(files))
    fmt::print(stderr, "No daemon is serving {}, so nothing will run.\n", printable(files.tasks.string()));
  print_as_table(*store, host, now);
  return 0;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "Show the tasks, their state and when each runs next",
          .example = "tickd list --db tasks.db --json",
          .flags = {json_flag()},
          .settings = {"db", "timezone"},
          .run = list};
}

}  // namespace tickd
