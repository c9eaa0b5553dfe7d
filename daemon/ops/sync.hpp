#pragma once

#include "ops/task_set.hpp"
#include "tickd/storage/edits.hpp"

// Brings the table in step with files: `import`, `apply` and `serve --crontab`.
namespace tickd {

struct SyncOptions {
  bool dry_run = false;
  bool prune = false;        ///< Remove a file's rows that it no longer has.
  bool allow_empty = false;  ///< Even if the file is blank.
  bool take_over = false;    ///< Claim rows of the same name, whoever manages them.
  /// Is told how many steps are done, of how many.
  std::function<void(std::size_t, std::size_t)> on_progress;
};

struct RowChange {
  enum class Kind : std::uint8_t { added, updated, removed };
  struct Difference {
    Column column;
    std::string from;
    std::string to;
  };

  Kind kind = Kind::added;
  std::string task;
  std::vector<Difference> differences;
};

struct SyncResult {
  std::vector<RowChange> changes;
  std::size_t unchanged = 0;
  std::size_t left_over = 0;  ///< Rows that `prune` would have removed.

  [[nodiscard]] std::size_t count(RowChange::Kind kind) const {
    return static_cast<std::size_t>(std::ranges::count(changes, kind, &RowChange::kind));
  }
  /// As `2 added, 0 updated, 1 removed, 5 unchanged`.
  [[nodiscard]] std::string summary() const;
};

/// In one transaction, which is kept only if `remarks` then holds no error. Rows are updated in place, and
/// only if they differ, so they keep their phase, history and pauses. A crontab's entries are given their
/// names.
SyncResult sync_tasks(Database& store, const Host& host, std::vector<TaskSet>& sets,
                      const SyncOptions& options, Remarks& remarks);

}  // namespace tickd
