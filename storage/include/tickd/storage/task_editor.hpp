#pragma once

#include <functional>
#include <span>

#include "tickd/engine/columns.hpp"
#include "tickd/engine/pause.hpp"
#include "tickd/engine/summons.hpp"

namespace tickd {

/// One stretch of a search.
struct Matches {
  std::vector<TaskId> ids;
  std::optional<TaskId> looked_until;  ///< Nothing if the stretch reached the end of the table.
};

/// Writes the task file, with the same rows that a person could. A write that the table refuses throws
/// InvalidValue.
class TaskEditor {
 public:
  virtual ~TaskEditor() = default;

  /// Commits what `work` writes, or nothing if it throws or returns false. The Store's reads see those
  /// writes.
  virtual void transact(const std::function<bool()>& work) = 0;

  /// An `id` of 0 takes the next one.
  virtual TaskId insert(const TaskRow& row) = 0;
  /// Much faster than one by one. The rows have no ids, and get them in order. If one is refused, none is
  /// added.
  virtual std::vector<TaskId> insert_all(std::span<const TaskRow> rows) = 0;
  virtual void update(const TaskRow& row) = 0;
  virtual void remove(TaskId id) = 0;

  /// In order of id.
  virtual std::vector<TaskId> rows_from(std::string_view source) = 0;
  /// Of the next `rows` after an id, those with `text` in their name, tags, description or command, in any
  /// letter case.
  virtual Matches search(std::string_view text, TaskId after, std::size_t rows) = 0;
  /// Those with a name that are not one-shots, in order of id.
  virtual std::vector<TaskId> lasting_rows(std::size_t limit) = 0;
  /// Each that some row has.
  virtual std::vector<std::string> values_of(Column column) = 0;
  /// Some names to offer in place of `name`: all of a usual table's, and the nearest of a huge one's.
  virtual std::vector<std::string> names_like(std::string_view name) = 0;

  /// Returns its id.
  virtual std::int64_t add_pause(const Pause& pause) = 0;
  virtual void end_pause(std::int64_t id, Instant now) = 0;
  /// Returns its id.
  virtual std::int64_t add_request(const Summons& request) = 0;
};

}  // namespace tickd
