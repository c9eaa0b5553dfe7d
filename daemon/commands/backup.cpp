#include <fcntl.h>

#include "cli/report.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd {
namespace {

namespace fs = std::filesystem;

void sync_to_disk(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0)
    throw Error(fmt::format("cannot sync {}: {}", path.string(), errno_text()));
}

void remove_files(const DatabaseFiles& files, std::initializer_list<const char*> suffixes) {
  for (const fs::path& file : {files.tasks, files.state}) {
    for (const char* suffix : suffixes) fs::remove(fs::path(file) += suffix);
  }
}

DatabaseFiles target_of(const Invocation& invocation, const DatabaseFiles& live) {
  fs::path path = invocation.arguments.front();
  if (fs::is_directory(path) || !path.has_filename()) path /= live.tasks.filename();
  DatabaseFiles target(path);
  for (const fs::path& file : {target.tasks, target.state}) {
    if (file == live.tasks || file == live.state)
      throw Error(file.string() + " is the database itself; name another file or folder");
    if (fs::exists(file) && !invocation.has("force"))
      throw Error(file.string() + " exists; use --force to replace it");
  }
  if (InstanceLock::holder(target))
    throw Error(fmt::format("a daemon is serving {}; stop it first", target.tasks.string()));
  return target;
}

/// An earlier backup is replaced only by one that is whole. The state goes first, as an older one could
/// repeat runs.
void put_in_place(const DatabaseFiles& draft, const DatabaseFiles& target) {
  const bool has_state = fs::exists(draft.state);
  if (has_state) sync_to_disk(draft.state);
  sync_to_disk(draft.tasks);
  remove_files(target, {"-wal", "-shm"});
  has_state ? fs::rename(draft.state, target.state) : void(fs::remove(target.state));
  fs::rename(draft.tasks, target.tasks);
  sync_to_disk(target.tasks.parent_path());
}

int backup(const Invocation& invocation) {
  if (is_url(invocation.settings.database()))
    throw Error("back up a PostgreSQL database with pg_dump, which takes one snapshot of all its tables");
  const DatabaseFiles live(invocation.settings.database());
  const auto store =
      SqliteStore::open(live, {.mode = SqliteOptions::Mode::inspect, .now = current_instant()});
  const DatabaseFiles target = target_of(invocation, live);
  const DatabaseFiles draft(
      fs::path(target.tasks).replace_filename(fmt::format(".tickd-backup-{}.db", getpid())));
  create_folder(target);
  try {
    remove_files(draft, {""});
    store->copy_to(draft);
    put_in_place(draft, target);
  } catch (const std::exception&) {
    remove_files(draft, {"", "-journal"});
    throw;
  }
  if (invocation.wants_json()) {
    print_json([&](JsonObject& object) {
      object.add("tasks", target.tasks.string());
      object.add("state", target.state.string());
    });
  } else {
    say(fmt::format("Backed up to {} and {}.", target.tasks.string(), target.state.filename().string()));
  }
  return 0;
}

}  // namespace

Command backup_command() {
  return {.name = "backup",
          .summary = "Copy both files to a folder or a new name, safely while the daemon runs",
          .example = "tickd backup /var/backups/tickd/ --force",
          .arguments = {.name = "FILE", .least = 1, .most = 1},
          .flags = {{.name = "force", .help = "Replace a database that is there"}, json_flag()},
          .run = backup};
}

}  // namespace tickd
