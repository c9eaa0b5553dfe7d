#pragma once

#include <string>
#include <string_view>

#include "sql/query.hpp"

// How progress and runs lie in their tables.
namespace tickd::sql {

/// The columns of `progress` that change with each run, and those that change with the row.
inline constexpr std::string_view kPosition =
    "wake_at, cursor, last_slot, delayed_until, last_success, clock_node, clock_daemon, clock_stepped, "
    "open_runs, finished_runs, last_finished_run";
inline constexpr std::string_view kFooting =
    "task_id, name, standing, deleted_at, fingerprint, anchor, boot, alerted_at, stuck_at, was_rescheduled, "
    "started_ahead";

/// A finished run's place in its task's history.
struct Link {
  std::int64_t ordinal = 0;
  RunId previous = 0;
};

/// Where the history ends once the decision is stored. Its runs must have their ids.
inline Link last_link(const Decision& decision) {
  return {.ordinal = decision.progress.finished_runs + std::ssize(decision.finished),
          .previous =
              decision.finished.empty() ? decision.progress.last_finished_run : decision.finished.back().id};
}

inline void note_written(Progress& progress, Link last) {
  ++progress.version;
  progress.finished_runs = last.ordinal;
  progress.last_finished_run = last.previous;
}

struct ProgressRecord {
  Progress progress;  ///< Without its open runs.
  bool has_open_runs = false;
};

std::string select_progress(std::string_view condition);
std::optional<ProgressRecord> next_progress(Query& query);
void add_position(Values& values, const Progress& progress, Link last);

/// `started_ahead` is from `encode_instants`.
void add_footing(Values& values, const Footing& footing, std::string_view started_ahead);
std::string encode_instants(const std::vector<Instant>& instants);

/// In the order of their turns. The first column is the task's key, and `take_open_run` reads the rest.
std::string select_open_runs(std::string_view condition);
Run take_open_run(Query& query);

/// id, status, ordinal, previous, started_at, finished_at, exit_code, detail
void add_outcome(Values& values, const Run& run, std::optional<Link> link);

/// task_key, scheduled_at, attempt, slots, origin
void add_occasion(Values& values, TaskKey key, const Run& run);

/// These give every column of their table, but for a summons's id.
void add_open_run(Values& values, TaskKey key, const Run& run);
void add_output(Values& values, const Run& run);
void add_summons(Values& values, const Summons& summons);

/// The run that a request led to, or 0.
RunId answer_in(const Decision& decision, const Summons& request);

}  // namespace tickd::sql
