#pragma once

#include "sqlite/connection.hpp"
#include "tickd/engine/store.hpp"

namespace tickd::sqlite {

/// Finds out which rows of `tasks` other connections have changed, from the log that the triggers keep. When
/// the log cannot be trusted it says so, and puts the triggers back.
class EditWatch {
 public:
  explicit EditWatch(Connection& connection) : connection_(connection) {}

  /// Begins a read transaction, and adds to `edits` what it shows. The first look says `unknown`. Throws
  /// TasksUnavailable.
  void look(Instant now, Edits& edits);

  /// How far the log has been read.
  [[nodiscard]] std::int64_t position() const { return last_entry_.seq; }

  /// Some of the rows that were written to after `position`.
  std::vector<TaskId> edited_after(std::int64_t position, std::size_t limit);

 private:
  struct LogEntry {
    std::int64_t seq = 0;
    std::optional<TaskId> task_id;  // Nothing for a pause or a request.

    bool operator==(const LogEntry&) const = default;
  };

  /// A spell in which the table or its triggers are not as they should be.
  struct Upheaval {
    Instant began;
    Instant last_commit;
  };

  std::int64_t begin_snapshot();
  void inspect_schema(Instant now, bool committed, Edits& edits);
  void wait_for_rebuild(Instant now, bool committed);
  bool try_to_restore_triggers();
  void skip_to_end_of_log();
  bool read_log(Edits& edits);

  Connection& connection_;
  Query begin_{connection_, "BEGIN"};
  Query data_version_{connection_, "PRAGMA data_version"};
  Query schema_version_{connection_, "PRAGMA schema_version"};
  Query log_{connection_, "SELECT seq, task_id FROM tickd_changes WHERE seq >= ? ORDER BY seq"};
  std::optional<std::int64_t> seen_data_;
  std::optional<std::int64_t> sound_schema_;  // The last schema that was found in order.
  std::optional<Upheaval> upheaval_;
  bool rows_unread_ = true;
  LogEntry last_entry_;
};

}  // namespace tickd::sqlite
