#include "sqlite/state_file.hpp"

#include <algorithm>

#include "sqlite/file_identity.hpp"
#include "sqlite/schema.hpp"
#include "tickd/storage/files.hpp"

namespace tickd::sqlite {
namespace {

using namespace std::chrono_literals;

/// Only a person's own SQL can hold the write lock, and the engine tries again.
constexpr Duration kWaitWhileServing = 100ms;

/// Reading every page of a larger file would hold up the first fire.
constexpr std::int64_t kLargestCheckedAtStart = std::int64_t{4} << 20U;

}  // namespace

std::unique_ptr<StateFile> StateFile::manage(const std::filesystem::path& path) {
  create_private_file(path);
  auto file = std::make_unique<StateFile>(path);
  Connection& connection = file->connection_;
  if (FileStamp::of(path).size <= kLargestCheckedAtStart) connection.check_integrity();
  migrate_state_file(connection);
  if (sqlite3_db_readonly(connection.handle(), "main") != 0)
    throw StoreError(path.string() + " is read-only");
  connection.execute("PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 16777216");
  connection.wait_for_locks(kWaitWhileServing);
  file->inode_ = FileStamp::of(path).inode;
  file->wal_inode_ = FileStamp::of(file->wal_path_).inode;
  file->shm_inode_ = FileStamp::of(file->shm_path_).inode;
  return file;
}

std::unique_ptr<StateFile> StateFile::inspect(const std::filesystem::path& path, std::uint64_t database_id) {
  if (FileStamp::of(path).size > 0) {
    auto file = std::make_unique<StateFile>(path);
    check_state_file(file->connection_);
    if (const auto paired = file->provenance(); paired && paired->database_id == database_id) return file;
  }
  auto empty = std::make_unique<StateFile>(":memory:");
  create_state_tables(empty->connection_);
  return empty;
}

void StateFile::begin_reading() {
  if (!connection_.in_transaction()) begin_.with().run();
}

sql::StateReader& StateFile::reader() {
  begin_reading();
  return reader_;
}

Records& StateFile::records() {
  begin_reading();
  return records_;
}

std::vector<bool> StateFile::commit(std::span<Decision* const> decisions, std::int64_t edits_seen) {
  sync_commits(true);
  WriteTransaction transaction(connection_);
  std::vector<bool> won = writer_.write(decisions);
  note_edits_seen_.with(edits_seen).run();
  transaction.commit();
  return won;
}

void StateFile::dismiss(std::span<const Summons> summonses) {
  WriteTransaction transaction(connection_);
  for (const Summons& summons : summonses) writer_.answer(summons, 0);
  transaction.commit();
}

Swept StateFile::sweep(const Retention& retention, Instant now, std::int64_t limit) {
  sync_commits(false);  // A sweep that a power cut undoes is simply done again.
  return sweeper_.sweep(retention, now, limit);
}

/// FULL is what makes a slot's record survive a power cut. In WAL mode NORMAL can lose a commit, but not
/// damage the file.
void StateFile::sync_commits(bool durably) {
  if (syncs_commits_ == durably) return;
  release();
  syncs_commits_.reset();
  connection_.execute(durably ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  syncs_commits_ = durably;
}

void StateFile::pair(const Provenance& provenance, Instant now) {
  sync_commits(true);
  WriteTransaction transaction(connection_);
  Query(connection_, "UPDATE tickd_state_meta SET database_id = ?, lost_at = ?, last_id_at_loss = ?")
      .with(provenance.database_id, provenance.state_lost_at, provenance.last_id_at_loss)
      .run();
  // Names are kept, so that a job that is still running holds off the new file's task of the same name.
  Query(connection_, R"(
      UPDATE progress SET version = version + 1, former_id = coalesce(task_id, former_id), task_id = NULL,
                          standing = ?, deleted_at = coalesce(deleted_at, ?), fingerprint = NULL)")
      .with(Standing::deleted, now)
      .run();
  connection_.execute("DELETE FROM summons");
  transaction.commit();
}

std::optional<std::int64_t> StateFile::edits_seen() {
  return Query(connection_, "SELECT edits_seen FROM tickd_state_meta").with().first<std::int64_t>();
}

bool StateFile::is_in_place() const {
  return FileStamp::of(connection_.path()).inode == inode_ && FileStamp::of(wal_path_).inode == wal_inode_ &&
         FileStamp::of(shm_path_).inode == shm_inode_;
}

void StateFile::write_back() {
  const std::string& path = connection_.path();
  if (const std::uint64_t inode = FileStamp::of(path).inode; inode != 0 && inode != inode_) {
    throw StoreError(path + " was replaced while in use; stop tickd before restoring a state file");
  }
  release();
  const std::string copy = path + ".new";
  std::error_code error;
  for (const std::string& stale : {copy, wal_path_, shm_path_}) std::filesystem::remove(stale, error);
  connection_.copy_to(copy);
  connection_.leave_wal_on_close();
  std::filesystem::rename(copy, path, error);
  if (error) throw StoreError(path + ": " + error.message());
}

}  // namespace tickd::sqlite
