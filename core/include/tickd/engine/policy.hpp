#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tickd/engine/pause.hpp"
#include "tickd/engine/progress.hpp"
#include "tickd/engine/summons.hpp"
#include "tickd/engine/task.hpp"

// What becomes of each slot. These functions have no I/O, clock or randomness: all they know is in their
// arguments.
namespace tickd {

/// News of one of the task's jobs on this node, or on one that has been lost.
struct JobReport {
  RunId run = 0;
  std::string_view process;
  bool survived_crash = false;
  bool never_started = false;        ///< Its start is on record, but did not take place.
  const Output* output = nullptr;    ///< Set if it has printed more.
  const Outcome* outcome = nullptr;  ///< Set once it has ended,
  Duration since_end{};              ///< which was this long ago.
};

/// What this task may take right now.
struct Capacity {
  std::size_t places = 0;
  bool mutex_free = true;
  bool has_node = true;  ///< False if the task is pinned to a node that is not there.
};

struct Situation {
  Instant now;
  Instant seen_at;  ///< When the row, as it is now, was first seen.
  ClockMark clock;
  std::uint64_t boot = 0;
  std::uint64_t database_id = 0;
  std::string_view node;
  /// Set if the row was there when the state was found to be lost: a one-shot before this may have run.
  std::optional<Instant> state_lost_at;
  /// The slots that the task's records show as started or waiting. Filled in only if `needs_history`.
  std::span<const Instant> history;
  std::span<const JobReport> jobs;
  const Task* last_row = nullptr;  ///< For a deleted task: the row that a job of its started from.
  std::span<const Summons> summonses;
  std::span<const Pause* const> pauses;  ///< Those that bear on the task, active or ended.
  Capacity capacity;
};

/// What a row's edit meant.
enum class Change : std::uint8_t { none, added, updated, rescheduled, enabled, disabled, invalid, removed };

/// A reason for an alert.
struct Trouble {
  enum class Kind : std::uint8_t { failed, stuck, invalid };

  Kind kind = Kind::failed;
  RunId run = 0;
};

/// A job to end, as `killed`.
struct Kill {
  RunId run = 0;
  std::string why;
};

struct Decision {
  /// To commit. Open runs that are `unsaved`, `running` and not yet reported on are to be started after it.
  Progress progress;
  std::vector<Run> finished;
  std::vector<Summons> answered;
  std::vector<Summons> summonses;  ///< On other tasks. The engine adds these.
  std::vector<TaskId> nudges;      ///< Tasks that other nodes should look at.
  bool progress_changed = false;
  bool footing_changed = false;

  Change change = Change::none;
  bool is_paused = false;
  std::vector<Trouble> troubles;
  std::vector<Kill> kills;
  std::optional<Instant> held_slot;  ///< A slot that lacks only a place or the mutex.
  std::optional<Instant> next_slot;  ///< When the next slot starts, jitter included.

  [[nodiscard]] bool needs_commit() const { return progress_changed || footing_changed; }
};

/// Everything that is due for a task: its row's edits, ended jobs, slots and retries. `task` is null if the
/// row is gone.
Decision decide(const Task* task, Progress progress, const Situation& situation);

/// Only follows the row and the clock, and finds the next slot. Claims and starts nothing.
Decision preview(const Task* task, Progress progress, const Situation& situation);

/// Only records ended jobs, for when nothing may start. `task` is the row as it last was, if that is known.
Decision settle(const Task* task, Progress progress, const Situation& situation);

/// Up to `count` times from now on at which the task starts by its schedule, leaving out those that a pause
/// holds.
std::vector<Instant> coming_starts(const Task& task, const Progress& progress, const Situation& situation,
                                   std::size_t count);

/// Of the pauses that hold the task now, the one that ends last.
const Pause* active_pause(const Situation& situation);

/// Whether the task's oldest open run has been going, or waiting, for so long that its slots keep being
/// skipped.
bool is_stuck(const Task& task, const Progress& progress, Instant now);

/// Whether deciding takes `Situation::history`, which is rare and costs a query.
bool needs_history(const Task& task, const Progress& progress, Instant now);

}  // namespace tickd
