#pragma once

#include <array>
#include <optional>
#include <string>

#include "tickd/engine/task_id.hpp"
#include "tickd/schedule/time.hpp"

namespace tickd {

/// The numbers are stored.
enum class Status : std::uint8_t {
  waiting = 0,
  running = 1,
  succeeded = 2,
  failed = 3,
  timed_out = 4,
  interrupted = 5,
  killed = 6,
  skipped = 7,
  missed = 8,
};

constexpr std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 9> kNames{
      "waiting", "running", "succeeded", "failed", "timed_out", "interrupted", "killed", "skipped", "missed"};
  return kNames[static_cast<std::size_t>(status)];
}

/// The outcomes that `retries` answers, and that history keeps longer.
constexpr bool is_failure(Status status) { return status >= Status::failed && status <= Status::interrupted; }

/// What an attempt holds while its job is alive.
struct Holding {
  std::string owner;    ///< The node that started it.
  std::string process;  ///< How the Runner finds the job again after a crash.
  std::string mutex;
  std::optional<Duration> timeout;
};

/// The record of one attempt at a slot, or of slots that were not run. It is open until `finished_at` is set.
struct Run {
  RunId id = 0;
  Instant scheduled_at;
  std::optional<Instant> started_at;
  std::optional<Instant> finished_at;
  int attempt = 1;
  Status status = Status::waiting;
  std::optional<int> exit_code;
  std::int64_t slots = 1;
  std::string detail;
  std::string output;

  std::optional<Instant> not_before;  ///< When a retry is due.
  bool waits_its_turn = false;        ///< Runs after the task's earlier runs, whatever `overlap` says.
  std::optional<Holding> holding;

  bool unsaved = true;  ///< Differs from what the Store has.
};

/// How a job ended, as its Runner saw it.
struct Outcome {
  Status status = Status::failed;
  std::optional<int> exit_code;
  std::string detail;
  std::string output;
};

}  // namespace tickd
