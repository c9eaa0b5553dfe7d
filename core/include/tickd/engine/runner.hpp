#pragma once

#include <memory>

#include "tickd/engine/run.hpp"
#include "tickd/engine/task.hpp"

namespace tickd {

/// One attempt, ready to start.
struct Job {
  RunId run = 0;
  int attempt = 1;
  Instant scheduled_at;
  std::uint64_t database_id = 0;
  std::shared_ptr<const Task> task;
  /// The same for every attempt at a slot, and different for any other slot, task or database.
  std::uint64_t slot_key = 0;

  /// `slot_key` with the scheduled time, as text.
  [[nodiscard]] std::string idempotency_key() const;
};

/// Hears from a Runner, on the engine's thread, and never from inside a call to that Runner.
class JobListener {
 public:
  virtual ~JobListener() = default;

  /// There is more in `output_so_far`.
  virtual void job_printed(RunId run) = 0;
  virtual void job_ended(RunId run, Outcome outcome) = 0;
};

/// What became of a job that an earlier daemon started.
enum class Adoption : std::uint8_t {
  gone,
  orphan,  ///< It outlived a crash, and its exit status is lost.
  kept,    ///< It was handed over whole.
};

/// Carries out actions. Each job that is started or adopted gets exactly one `job_ended`, even if it cannot
/// start.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual void start(Job job, JobListener& listener) = 0;

  /// Any text that lets `adopt` find a running job again. Empty if none is needed; nothing if the job has yet
  /// to start.
  virtual std::optional<std::string> identify(RunId run) = 0;

  virtual Output output_so_far(RunId run) = 0;

  /// Watches a job that an earlier daemon started. `process` is empty if that daemon
  /// died before it could store one, and `job.task` is null if the row is gone.
  virtual Adoption adopt(const Job& job, std::string_view process, JobListener& listener) = 0;

  /// Asks a job to end, and later makes it.
  virtual void stop(RunId run) = 0;
};

}  // namespace tickd
