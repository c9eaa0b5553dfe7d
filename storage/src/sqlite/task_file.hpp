#pragma once

#include "sqlite/edit_watch.hpp"
#include "sqlite/file_identity.hpp"
#include "sqlite/sqlite_editor.hpp"
#include "sqlite/task_table.hpp"
#include "tickd/storage/sqlite_store.hpp"

namespace tickd::sqlite {

/// The user's file. It keeps one connection open, since opening one can lock a user out for a moment, and
/// opens another only when the file has been replaced.
class TaskFile {
 public:
  TaskFile(DatabaseFiles files, SqliteOptions options);

  /// Whether opening it made the `tasks` table.
  [[nodiscard]] bool is_new() const { return is_new_; }

  /// Begins a snapshot, and adds to `edits` what has changed. Throws TasksUnavailable.
  void refresh(Instant now, Edits& edits);
  void release() noexcept;

  void check_integrity() { open_->connection.check_integrity(); }

  TaskEditor& editor() { return open_->editor; }

  /// These need a snapshot.
  Connection& connection() { return open_->connection; }
  TaskTable& table() { return open_->table; }
  EditWatch& watch() { return open_->watch; }
  std::uint64_t database_id();

 private:
  struct Open {
    explicit Open(const std::string& path) : connection(path) {}

    Connection connection;
    TaskTable table{connection};
    EditWatch watch{connection};
    SqliteEditor editor{connection};
    std::optional<FileIdentity> identity;
  };

  void open(bool may_create);
  void follow_file(Edits& edits);
  bool replacement_is_usable(Edits& edits);
  void close();
  void reopen(Instant now, Edits& edits);
  void report_once(std::string problem, Edits& edits);

  DatabaseFiles files_;
  SqliteOptions options_;
  std::unique_ptr<Open> open_;
  bool is_new_ = false;
  std::string reported_problem_;
  FileStamp last_stamp_;  // Of a file that is not open: one being copied in, or one found unusable.
  Instant stamp_seen_at_;
};

}  // namespace tickd::sqlite
