#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "tickd/engine/policy.hpp"
#include "tickd/engine/roster.hpp"
#include "tickd/engine/task_reader.hpp"
#include "tickd/error.hpp"

namespace tickd {

/// The Store cannot be read or written just now. Nothing was changed, and the call may be tried again.
class StoreError : public Error {
 public:
  using Error::Error;
};

/// A file is not a database, or is corrupt.
class StoreDamaged : public StoreError {
 public:
  using StoreError::StoreError;
};

/// The database is from an older release, and has yet to be migrated.
class StoreOutdated : public StoreError {
 public:
  using StoreError::StoreError;
};

/// The task rows cannot be read, though progress can still be read and written.
class TasksUnavailable : public StoreError {
 public:
  explicit TasksUnavailable(const std::string& what, bool is_routine = false)
      : StoreError(what), routine(is_routine) {}

  bool routine;  ///< A short, expected gap that is not worth a log line.
};

/// What has been committed to `tasks` since the last look.
struct Edits {
  enum class Extent : std::uint8_t {
    listed,    ///< Only the rows in `ids`.
    doubtful,  ///< Something was committed that left no trace. Most likely it was not to `tasks`.
    unknown,   ///< Any row may have changed.
  };

  Extent extent = Extent::listed;
  std::vector<TaskId> ids;
  bool has_orders = false;            ///< A pause or a request was written, or another node's summons.
  std::vector<TaskId> nudged;         ///< By other nodes' decisions.
  std::optional<Roster> roster;       ///< A cluster's, at first and whenever it has changed.
  std::vector<std::string> notices;   ///< For the log: what the Store found and put right,
  std::vector<std::string> problems;  ///< and what it could not.
};

/// Where the two halves of the data came from.
struct Provenance {
  std::uint64_t database_id = 0;
  /// If the state was lost: when that was found, and the highest task id at the time.
  std::optional<Instant> state_lost_at;
  TaskId last_id_at_loss = 0;

  [[nodiscard]] std::optional<Instant> state_lost_for(TaskId id) const {
    return id <= last_id_at_loss ? state_lost_at : std::nullopt;
  }
};

struct Retention {
  std::int64_t runs = 100;
  std::int64_t failures = 10;
  std::optional<Duration> age;
  Duration deleted_tasks = std::chrono::days{7};

  [[nodiscard]] Instant deleted_before(Instant now) const {
    return now - std::max(deleted_tasks, kIdentityWindow);
  }

  [[nodiscard]] bool is_too_old(Instant finished_at, Instant now) const {
    return age && now - finished_at > *age;
  }
};

/// What one slice of a pass over the history did.
struct Swept {
  std::int64_t deleted = 0;
  bool pass_ended = false;
};

/// A row, its progress, or both, as met in a scan.
struct Scanned {
  TaskId id = 0;
  const TaskRow* row = nullptr;
  Progress* progress = nullptr;  ///< Without its open runs.
  bool has_open_runs = false;
};

/// Hints on where to begin, before any row has been read.
struct HeadStart {
  std::vector<std::pair<TaskId, Instant>> due;  ///< Tasks with their `wake_at`.
  std::vector<TaskId> edited;                   ///< Rows written to since the last daemon looked.
};

/// A row whose `after_task` names some task.
struct Follower {
  TaskId id = 0;
  std::string name;
};

/// The tasks, their progress and their runs. It holds no policy. One thread uses it at a time, and any method
/// may throw StoreError.
class Store : public RowSource {
 public:
  /// Moves on to the latest commit. Rows are read from that one snapshot until `release`.
  virtual Edits refresh(Instant now) = 0;
  virtual void release() noexcept = 0;
  [[nodiscard]] virtual Provenance provenance() const = 0;
  [[nodiscard]] std::uint64_t seed() const final { return provenance().database_id; }

  /// Numbers this node's unbroken leases, and is 0 while it has none. Jobs last no longer than their lease.
  [[nodiscard]] virtual std::uint64_t tenure() const { return 1; }

  /// Says that these rows and their progress are about to be read, for a Store that is a round trip away.
  virtual void prefetch(std::span<const TaskId> /*ids*/) {}

  /// Whether any row has an `after_task`.
  virtual bool has_chains() = 0;
  virtual std::vector<Follower> followers_of(std::string_view name) = 0;
  virtual std::vector<Pause> pauses() = 0;

  /// Visits about `limit` ids from `from` on, in order. Returns where to go on, or nothing at the end.
  virtual std::optional<TaskId> scan(TaskId from, std::size_t limit,
                                     const std::function<void(const Scanned&)>& visit) = 0;

  /// Gives up to `limit` each of the tasks that are due by `due_by`, and of the rows edited.
  virtual HeadStart head_start(Instant due_by, std::size_t limit) = 0;

  virtual std::optional<Progress> progress_by_key(TaskKey key) = 0;
  virtual std::optional<Progress> progress_by_id(TaskId id) = 0;
  virtual std::optional<Progress> progress_by_name(std::string_view name) = 0;

  /// The tasks that have a run which `node` started and has not finished.
  virtual std::vector<TaskKey> tasks_running_on(std::string_view node) = 0;
  /// The tasks that have open runs but no row id, which a scan does not meet.
  virtual std::vector<TaskKey> tasks_adrift() = 0;
  /// The task's slots that are on record as started or waiting.
  virtual std::vector<Instant> claimed_slots(const Progress& progress) = 0;
  /// The node whose job holds `mutex`.
  virtual std::optional<std::string> mutex_owner(std::string_view mutex) = 0;

  /// With its output.
  virtual std::optional<Run> run(RunId id) = 0;

  /// Up to `limit` each of the tasks' summonses, and of the requests that are fresh, that have no answer.
  /// Oldest first.
  virtual std::vector<Summons> pending_summonses(Instant now, std::size_t limit) = 0;
  /// Answers summonses whose task is gone. Like `commit`, it may end the snapshot.
  virtual void dismiss(std::span<const Summons> summonses) = 0;

  /// Stores the decisions durably, in order and in one transaction, and says which won. One loses if its
  /// task's version has moved, its id, name or mutex is taken, or a summons has been answered already.
  /// All lose if the roster has changed since `refresh`. Winners get their new version, key and run ids.
  virtual std::vector<bool> commit(std::span<Decision* const> decisions) = 0;

  /// Looks at the next `limit` runs, going round and round, and deletes those that `retention` lets go.
  virtual Swept sweep(const Retention& retention, Instant now, std::int64_t limit) = 0;
};

}  // namespace tickd
