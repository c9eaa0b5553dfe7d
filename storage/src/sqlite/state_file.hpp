#pragma once

#include "sqlite/batch_writer.hpp"
#include "sqlite/sweeper.hpp"

namespace tickd::sqlite {

/// The daemon's file.
class StateFile {
 public:
  /// Creates or migrates the file.
  static std::unique_ptr<StateFile> manage(const std::filesystem::path& path);

  /// Changes nothing. If the file is missing or is not `database_id`'s, gives an empty one in memory.
  static std::unique_ptr<StateFile> inspect(const std::filesystem::path& path, std::uint64_t database_id);

  explicit StateFile(const std::string& path) : connection_(path) {}

  /// Each starts a read transaction if none is open, which saves two system calls for every later query.
  sql::StateReader& reader();
  Records& records();
  void release() noexcept { connection_.roll_back(); }

  /// `edits_seen` is the position in the task file's change log.
  std::vector<bool> commit(std::span<Decision* const> decisions, std::int64_t edits_seen);
  void dismiss(std::span<const Summons> summonses);
  std::optional<std::int64_t> edits_seen();
  Swept sweep(const Retention& retention, Instant now, std::int64_t limit);

  std::optional<Provenance> provenance() { return reader_.provenance(); }

  /// Makes this the state of another task file. The history stays, but no progress is trusted any more.
  void pair(const Provenance& provenance, Instant now);

  void check_integrity() { connection_.check_integrity(); }
  [[nodiscard]] bool is_in_memory() const { return connection_.path() == ":memory:"; }
  void copy_to(const std::string& path) { connection_.copy_to(path); }

  /// Whether the names of the file, its -wal and its -shm still lead to those that are open.
  [[nodiscard]] bool is_in_place() const;

  /// For a file or -wal that was deleted while open: writes all it holds to a new one of the same name.
  void write_back();

 private:
  void begin_reading();
  void sync_commits(bool durably);

  Connection connection_;
  std::string wal_path_ = connection_.path() + "-wal";
  std::string shm_path_ = connection_.path() + "-shm";
  std::optional<bool> syncs_commits_;
  std::uint64_t inode_ = 0;
  std::uint64_t wal_inode_ = 0;
  std::uint64_t shm_inode_ = 0;
  Query begin_{connection_, "BEGIN"};
  Query note_edits_seen_{connection_,
                         "UPDATE tickd_state_meta SET edits_seen = ?1 WHERE edits_seen IS NOT ?1"};
  sql::StateReader reader_{connection_};
  sql::SqlRecords records_{connection_};
  BatchWriter writer_{connection_, reader_, records_};
  Sweeper sweeper_{connection_};
};

}  // namespace tickd::sqlite
