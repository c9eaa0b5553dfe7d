#pragma once

#include <sys/types.h>

#include "tickd/engine/progress.hpp"
#include "tickd/engine/summons.hpp"
#include "tickd/engine/task_reader.hpp"

namespace tickd {

/// A run, without its output, and whose it is.
struct RunRecord {
  TaskKey key = 0;
  TaskId task_id = 0;
  std::string task;
  Run run;
  std::string node;  ///< Empty outside a cluster.

  [[nodiscard]] std::string label() const { return task.empty() ? std::to_string(task_id) : task; }
};

struct RunFilter {
  std::optional<TaskKey> task;
  bool failures_only = false;
  std::size_t limit = 0;
  RunId after = 0;  ///< The last run of the page before.
};

/// Counts over all tasks.
struct Tally {
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  std::int64_t invalid = 0;
};

/// A stretch of time for which the database was served.
struct Service {
  Instant started_at;
  Instant seen_at;
  /// At `seen_at`. Otherwise it is still going, or died up to kServiceNoteInterval later.
  bool stopped = false;
};

/// A daemon that serves the database.
struct NodeRecord {
  std::string name;                   ///< Empty outside a cluster.
  pid_t pid = 0;                      ///< 0 if it is not a process that this one can see.
  Instant started_at;                 ///< Or reloaded.
  std::optional<Instant> refused_at;  ///< The last reload that it refused,
  std::string refusal;                ///< and why.

  // In a cluster:
  std::string labels;     ///< With commas between.
  std::string pid_space;  ///< In which `pid` is its own.
  Instant lease_until;
  bool is_draining = false;
  std::int64_t running = 0;
};

inline constexpr Duration kServiceNoteInterval = std::chrono::seconds{30};

/// What the state holds for people, beyond what the engine needs.
class Records {
 public:
  virtual ~Records() = default;

  /// Newest first. One task's are those that are open, and then the others by when they ended.
  virtual std::vector<RunRecord> runs(const RunFilter& filter) = 0;
  virtual std::optional<RunRecord> find_run(RunId id) = 0;
  virtual Output output_of(RunId id) = 0;

  /// These go by what a daemon last found, and read no row.
  virtual Tally tally() = 0;
  virtual std::vector<TaskId> invalid_tasks(std::size_t limit) = 0;
  virtual std::vector<TaskId> running_tasks() = 0;

  /// Nothing until the request has been acted on; then its run, or 0 if it made none.
  virtual std::optional<RunId> answer_to(const Summons& request) = 0;

  /// Oldest first.
  virtual std::vector<Service> services() = 0;
  /// Those on record, which may have gone.
  virtual std::vector<NodeRecord> nodes() = 0;
  /// What last served the database, so that commands read rows as it does.
  virtual std::optional<Host> last_host() = 0;

  /// For whoever serves the database: once, and then every kServiceNoteInterval and at the end.
  virtual void begin_service(std::string_view node, const Host& host, Instant now) = 0;
  virtual void note_service(std::string_view node, Instant now, bool stopped) = 0;
  virtual void note_refusal(std::string_view node, std::string_view why, Instant now) = 0;
};

}  // namespace tickd
