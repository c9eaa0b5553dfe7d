#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "tickd/engine/task_id.hpp"
#include "tickd/schedule/time.hpp"

namespace tickd {

/// A reason to look at a task.
struct Errand {
  enum class Cause : std::uint8_t {
    other,
    edit,       ///< Its row was written to.
    quiet,      ///< It is one of too many rows in a scan to log each.
    called,     ///< Its turn for a place has come.
    overtaken,  ///< Its last decision may be older than an edit that gave the task to another node.
  };

  TaskRef ref;
  Cause cause = Cause::other;
  std::optional<Instant> seen_at;  ///< When the row was read, if that was earlier.
};

/// The tasks that need a look, in queues that take turns, so that a flood in one does not hold up the others.
class Agenda {
 public:
  /// Ahead of everything else.
  void add_urgent(const Errand& errand) { urgent_.push_back(errand); }
  void add_edit(TaskId id, Errand::Cause cause) { edits_.push_back({.id = id, .cause = cause}); }
  void add_due(TaskId id, bool recurring) { (recurring ? recurring_ : one_shots_).push_back(id); }

  /// For a new row with nothing due soon, whose progress can be stored when there is time.
  void add_backlog(TaskId id, Instant seen_at) { backlog_.push_back({.id = id, .seen_at = seen_at}); }
  void clear_backlog() { backlog_.clear(); }

  /// For a stopping engine, which has no use for them.
  void clear_due() {
    recurring_.clear();
    one_shots_.clear();
  }

  [[nodiscard]] bool has_urgent() const { return !urgent_.empty(); }
  [[nodiscard]] bool has_edits() const { return !edits_.empty(); }
  [[nodiscard]] bool has_routine() const;
  [[nodiscard]] bool empty() const { return !has_urgent() && !has_routine(); }

  /// Each takes a share of its queues.
  void take_urgent(std::vector<Errand>& into);
  void take_routine(std::vector<Errand>& into, bool with_backlog);

 private:
  struct Edited {
    TaskId id;
    Errand::Cause cause;
  };
  struct Unstored {
    TaskId id;
    Instant seen_at;
  };

  std::deque<Errand> urgent_;
  std::deque<Edited> edits_;
  std::deque<TaskId> recurring_;
  std::deque<TaskId> one_shots_;
  std::deque<Unstored> backlog_;
};

}  // namespace tickd
