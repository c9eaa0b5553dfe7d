#include "sqlite/task_file.hpp"

#include <utility>

#include <fmt/core.h>

#include "sqlite/schema.hpp"
#include "tickd/text.hpp"

namespace tickd::sqlite {
namespace {

using namespace std::chrono_literals;

/// In WAL mode only another process's crash recovery makes a reader wait.
constexpr Duration kWaitWhileServing = 20ms;

/// A file that cannot be opened is not complained of while it is still being written.
constexpr Duration kQuietAfterCopy = 250ms;

/// A URI that reads the main file alone, with no locks and no -wal.
std::string without_wal(std::string_view path) {
  std::string uri = "file:";
  for (const char c : path)
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", c) : std::string(1, c);
  return uri + "?immutable=1";
}

std::string advice_for_missing(const std::filesystem::path& path) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path.parent_path(), ignored))
    names.push_back(entry.path().filename());
  const std::string hint =
      did_you_mean(path.filename().string(), std::vector<std::string_view>(names.begin(), names.end()));
  return hint.empty() ? "; check the path, or make one with tickd init" : hint;
}

}  // namespace

TaskFile::TaskFile(DatabaseFiles files, SqliteOptions options)
    : files_(std::move(files)), options_(std::move(options)) {
  open(true);
}

void TaskFile::open(bool may_create) {
  const bool manages = options_.mode == SqliteOptions::Mode::manage;
  if (options_.access) check_access(files_, *options_.access);
  if (manages && may_create) {
    create_folder(files_);
    create_private_file(files_.tasks);
  }
  if (const FileStamp stamp = FileStamp::of(files_.tasks); stamp.inode == 0 && errno == ENOENT) {
    throw StoreError(
        fmt::format("there is no database at {}{}", files_.tasks.string(), advice_for_missing(files_.tasks)));
  }
  auto opened = std::make_unique<Open>(files_.tasks);
  Connection& connection = opened->connection;
  if (manages && (may_create || connection.has_table("tickd_meta"))) is_new_ = migrate_task_file(connection);
  check_task_file(connection);
  check_not_moved(connection);
  if (manages) {
    opened->identity.emplace(connection);
    connection.wait_for_locks(kWaitWhileServing);
    connection.execute(
        "PRAGMA cache_size = -256");  // Busy rows are kept parsed, and a scan reads each page once.
  }
  open_ = std::move(opened);
}

void TaskFile::refresh(Instant now, Edits& edits) {
  if (options_.mode == SqliteOptions::Mode::inspect) {
    release();
    open_->connection.execute("BEGIN");
    return;
  }
  if (open_) follow_file(edits);
  if (!open_) reopen(now, edits);
  open_->watch.look(now, edits);
}

std::uint64_t TaskFile::database_id() {
  return Query(open_->connection, "SELECT database_id FROM tickd_meta")
      .with()
      .first<std::uint64_t>()
      .value_or(0);
}

void TaskFile::release() noexcept {
  if (open_) open_->connection.roll_back();
}

void TaskFile::follow_file(Edits& edits) {
  FileIdentity& identity = open_->identity.value();
  switch (identity.check()) {
    case FileIdentity::Finding::same: reported_problem_.clear(); return;
    case FileIdentity::Finding::touched:
      edits.notices.push_back(files_.tasks.string() +
                              " was written to outside SQLite; if you copied a backup over it, edits since "
                              "then may still apply: use .restore");
      [[fallthrough]];
    case FileIdentity::Finding::perhaps_touched:
      sqlite3_db_release_memory(open_->connection.handle());
      edits.extent = std::max(edits.extent, Edits::Extent::doubtful);
      return;
    case FileIdentity::Finding::missing:
      report_once(fmt::format("{} is gone", files_.tasks.string()), edits);
      return;
    case FileIdentity::Finding::shm_removed: close(); return;
    case FileIdentity::Finding::replaced:
      if (!replacement_is_usable(edits)) return;
      [[fallthrough]];
    default: identity.set_wal_aside(); close();
  }
}

bool TaskFile::replacement_is_usable(Edits& edits) {
  const FileStamp stamp = FileStamp::of(files_.tasks);
  if (std::exchange(last_stamp_, stamp) == stamp && !reported_problem_.empty()) return false;
  try {
    Connection probe(without_wal(files_.tasks.string()));
    // One that came with a -wal of its own may have all its tables in there.
    if (probe.has_table("tickd_meta") || (stamp.size > 0 && !open_->identity.value().owns_wal())) return true;
  } catch (const StoreError&) {  // NOLINT(bugprone-empty-catch): reported below.
  }
  report_once(fmt::format("{} was replaced by something that is not a task file", files_.tasks.string()),
              edits);
  return false;
}

void TaskFile::close() {
  open_->connection.leave_wal_on_close();
  open_.reset();
}

void TaskFile::reopen(Instant now, Edits& edits) {
  if (const FileStamp stamp = FileStamp::of(files_.tasks); std::exchange(last_stamp_, stamp) != stamp)
    stamp_seen_at_ = now;
  try {
    open(false);
  } catch (const Error& error) {
    throw TasksUnavailable(error.what(), std::chrono::abs(now - stamp_seen_at_) < kQuietAfterCopy);
  }
  edits.notices.push_back(
      fmt::format("{} was replaced, or its -wal or -shm; reading it afresh", files_.tasks.string()));
}

void TaskFile::report_once(std::string problem, Edits& edits) {
  if (problem == reported_problem_) return;
  edits.problems.push_back(problem + "; the tasks that it had go on running");
  reported_problem_ = std::move(problem);
}

}  // namespace tickd::sqlite
