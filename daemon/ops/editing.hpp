#pragma once

#include "ops/selection.hpp"
#include "ops/task_set.hpp"

// Changes to rows, each in one transaction. A bad value throws InvalidValue, whose text starts with its
// column.
namespace tickd {

struct Edited {
  TaskView view;
  bool changed = false;
  Remarks remarks;
};

struct EditOptions {
  Zone zone;  ///< For times with no offset, in a row that has no `timezone`.
  bool dry_run = false;
  /// Sees the row as it is, within the transaction, and throws to refuse the edit.
  std::function<void(const TaskRow&)> check_first;
};

/// Adds a task, or changes the one that `task` names. Times may be local, `now` or as `+2h`.
Edited edit_task(Catalog& catalog, const std::optional<std::string>& task, Assignments assignments,
                 const EditOptions& options);

/// The tasks that an operation changed.
struct Affected {
  std::vector<std::string> tasks;
  Remarks remarks;
};

Affected remove_tasks(Catalog& catalog, const Selection& selection,
                      const std::function<void(const TaskRow&)>& check_first = {});
/// It also works on an invalid row.
Affected set_enabled(Catalog& catalog, const Selection& selection, bool enabled);

/// Removes one-shots that finished at least `age` ago, but not those that a file manages or a task follows.
Affected prune_one_shots(Catalog& catalog, Duration age, bool dry_run);

}  // namespace tickd
