#include <csignal>
#include <thread>

#include "cli/report.hpp"
#include "tickd/storage/files.hpp"

namespace tickd {
namespace {

using namespace std::chrono_literals;

/// Under systemd's own 90 s for a reload.
constexpr Duration kLongestWait = 80s;

void send_hangup(pid_t pid) {
  if (pid == 0) throw Error("the daemon is in another container; run tickd reload there");
  if (kill(pid, SIGHUP) != 0)
    throw Error(
        fmt::format("cannot signal pid {}: {}; try sudo, or systemctl reload tickd", pid, errno_text()));
}

void await_outcome(Catalog& catalog, const NodeRecord& before) {
  for (const auto limit = std::chrono::steady_clock::now() + kLongestWait;
       std::chrono::steady_clock::now() < limit; std::this_thread::sleep_for(20ms)) {
    catalog.refresh();
    const std::vector<NodeRecord> nodes = catalog.nodes();
    const auto now = std::ranges::find(nodes, before.name, &NodeRecord::name);
    if (now == nodes.end()) throw Error("the daemon has stopped; see its log");
    if (now->started_at != before.started_at) return;
    if (now->refused_at != before.refused_at) throw Error("the daemon goes on as before: " + now->refusal);
  }
  throw Error(
      "the daemon has not reloaded yet; it will once its HTTP calls have ended and its database works");
}

int reload(const Invocation& invocation) {
  std::optional<Catalog> catalog;
  try {
    catalog.emplace(invocation.settings);
  } catch (const StoreOutdated&) {
    // After an upgrade, it is the reload that migrates the files.
    if (is_url(invocation.settings.database()))
      throw Error("the database is from an older tickd; send this machine's daemon SIGHUP to upgrade it");
    const std::optional<pid_t> pid = InstanceLock::holder(DatabaseFiles(invocation.settings.database()));
    if (!pid) throw;
    send_hangup(*pid);
    return 0;
  }
  catalog->require_server();
  if (catalog->host().handlers)
    throw Error("a program of its own serves this database, and only the daemon can reload");
  std::vector<NodeRecord> nodes = catalog->nodes();
  std::erase_if(nodes, [](const NodeRecord& node) { return node.pid == 0; });
  if (nodes.empty())
    throw Error("the daemon is on another machine or in another container; run tickd reload there");
  for (const NodeRecord& node : nodes) {
    send_hangup(node.pid);
    await_outcome(*catalog, node);
  }
  invocation.wants_json() ? print_json([](JsonObject& object) { object.add_boolean("reloaded", true); })
                          : say("Reloaded.");
  return 0;
}

}  // namespace

Command reload_command() {
  return {.name = "reload",
          .summary = "Have the daemon take up new settings, zone data and binary; running jobs go on",
          .example = "tickd reload",
          .flags = {json_flag()},
          .run = reload};
}

}  // namespace tickd
